"""One model's predictions, boiled down to what comparing needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from foldwise.config.designs import BLOCKS, CURVE, MAIN, Design
from foldwise.domain import Floats, Ints, Predictions
from foldwise.score.evaluation import Evaluation
from foldwise.score.evidence import (
    Evidence,
    Further,
    Tails,
    counts_in_one_repeat,
    finite,
    gather,
    missing_input,
    no_evidence,
    score_design,
)
from foldwise.score.layout import Layout, Splits
from foldwise.score.metrics import METRICS, Metric
from foldwise.score.sample import Sample, defined_mean, ratio
from foldwise.score.subsets import Resamples

_RESAMPLES = 200
_MOST_BUNDLES = 1_000  # more rows or groups are dealt at random into this many
_ENOUGH_PREDICTIONS = 100_000  # on a large table, further repeats add little but time
_STREAM = 0xB10C


class Classified(NamedTuple):
    """What a classifier gets whichever metrics are asked for."""

    counts: tuple[int, int] | None  # right and tested rows in one repeat, if all count alike
    cells: Ints  # actual x classes + predicted, for the cells of the confusion matrix in use
    mean_counts: Floats
    per_class: Floats  # rows of support, precision, recall and f1


@dataclass(frozen=True)
class Summary:
    model: str
    splits: Splits
    evidence: dict[str, Evidence]  # by metric, the primary one first
    classified: Classified | None = None
    curve: dict[float, "Summary"] = field(default_factory=dict)  # by training fraction


@np.errstate(over="ignore", invalid="ignore")  # a diverged model's scores become null
def summarise(
    evaluation: Evaluation,
    model: str,
    predictions: Mapping[str, Predictions],
    failures: Mapping[str, str] | None = None,
) -> Summary:
    """Score one model's predictions. They, and the failures beside `main`, go by design name."""
    metrics, one_test_set = evaluation.metrics, evaluation.has_one_test_set

    def lay_out(design: str) -> Layout:
        partitions = evaluation.partitions[design]
        return Layout(evaluation.rows, partitions, predictions[design], evaluation.seed)

    main = lay_out(MAIN)
    evidence = {name: gather(metric, main, one_test_set) for name, metric in metrics.items()}
    curve = {}
    for design in evaluation.designs[1:]:
        failure = (failures or {}).get(design.name)
        if design.kind == CURVE and failure:
            partitions = evaluation.partitions[design.name]
            layout = Layout(evaluation.rows, partitions, main.predictions, evaluation.seed)
            nothing = dict.fromkeys(metrics, no_evidence(layout, failure))
            curve[design.fraction] = Summary(model, layout.splits, nothing)
        elif design.kind == CURVE:
            layout = lay_out(design.name)
            points = {name: gather(m, layout, one_test_set) for name, m in metrics.items()}
            curve[design.fraction] = Summary(model, layout.splits, points)
        elif design.name in predictions and not failure:
            evidence = _with_further(evidence, metrics, design, lay_out(design.name), main)
        else:
            lack = Further(failure=failure or "There are no predictions for them.")
            evidence = {name: replace(found, further=lack) for name, found in evidence.items()}
    classified = _classified(main) if evaluation.rows.has_classes else None
    return Summary(model, main.splits, evidence, classified, curve)


def _with_further(
    evidence: dict[str, Evidence],
    metrics: Mapping[str, Metric],
    design: Design,
    layout: Layout,
    main: Layout,
) -> dict[str, Evidence]:
    luck = RowLuck(main, layout, design.blocks) if design.kind == BLOCKS else None
    evidence = dict(evidence)
    for name, metric in metrics.items():
        found = evidence[name]
        if not np.isnan(found.estimate) and not missing_input(metric, layout):
            found = replace(found, further=Further(*score_design(metric, layout, found.pooled)))
            evidence[name] = replace(found, further=luck.added_to(found, metric)) if luck else found
    return evidence


def _classified(layout: Layout) -> Classified:
    n_classes = layout.by_repeat.n_classes
    totals = np.bincount(layout.actual * n_classes + layout.predicted, layout.weights)
    cells = np.flatnonzero(totals)
    correct, actual, predicted = layout.by_repeat.counts
    shares = ((correct, predicted), (correct, actual), (2 * correct, actual + predicted))
    return Classified(
        counts_in_one_repeat(METRICS["accuracy"], layout) if layout.weights is None else None,
        cells,
        totals[cells] / layout.repeats.count,
        np.array([actual.mean(0), *(defined_mean(ratio(*share), 0) for share in shares)]),
    )


class RowLuck:
    """The main predictions of all repeats, scored as if other rows had been drawn to test on."""

    def __init__(self, main: Layout, blocks: Layout, n_blocks: int) -> None:
        repeats = max(2, int(main.repeats.edges.searchsorted(_ENOUGH_PREDICTIONS)))
        if repeats < main.repeats.count:
            first = main.predictions.take(np.arange(main.repeats.edges[repeats]))
            main = Layout(main.rows, main.partitions[:repeats], first, main.seed)
        self.main, self.blocks, self.n_blocks = main, blocks, n_blocks
        row, groups = main.predictions.row, main.rows.groups
        self.units = row if groups is None else groups[row]

    def added_to(self, evidence: Evidence, metric: Metric) -> Further:
        assert evidence.further.per_repeat is not None
        in_blocks, resampled = (finite(metric.compute(one)) for one in self._samples)
        is_constant = not np.nanstd(np.r_[evidence.scores, evidence.further.per_repeat])
        if metric.needs == "scores" and is_constant:
            # A baseline ranks no row above another of its split, though pooled splits differ.
            in_blocks, resampled = (
                np.full_like(v, evidence.estimate) for v in (in_blocks, resampled)
            )
        return evidence.further._replace(
            per_repeat=evidence.further.per_repeat.reshape(-1, self.n_blocks),
            rows_alone=in_blocks.reshape(-1, self.n_blocks),
            resampled=resampled,
            tails=self._tails(metric),
        )

    @cached_property
    def _samples(self) -> tuple[Sample, Sample]:
        """The rows of each block, and bootstrap resamples of all rows or groups."""
        main, rows = self.main, self.main.rows
        is_in = np.array([one.test_fold >= 0 for one in self.blocks.partitions])
        patterns = np.left_shift(1, np.arange(len(is_in), dtype=np.int64)) @ is_in
        _, examples, cell = np.unique(patterns, return_index=True, return_inverse=True)
        # With that many copies a block weighs as much as the table, as a resample must.
        blocks = cell[main.predictions.row], is_in[:, examples] * float(self.n_blocks)
        n_units = len(rows.y) if rows.groups is None else int(rows.groups.max()) + 1
        bundle, copies = _draw(main.seed, n_units)
        return (
            main.sample(Resamples(*blocks, main.weights, first_order=True)),
            main.sample(Resamples(bundle[self.units], copies, main.weights, first_order=True)),
        )

    def _tails(self, metric: Metric) -> Tails | None:
        """None for a metric that is bounded, or that is not made of the rows' errors."""
        main = self.main
        if np.isfinite(metric.range).all():
            return None
        if metric.row_loss:
            losses = metric.row_loss(main.by_repeat)
        elif metric.pooled and not main.rows.has_classes:
            losses = (main.predicted - main.actual) ** 2
        else:
            return None
        weights = np.ones(len(losses)) if main.weights is None else main.weights
        shares = np.bincount(self.units, weights * (losses - np.average(losses, weights=weights)))
        shares = shares[np.bincount(self.units) > 0]
        if not 0 < shares.std() < np.inf:
            return None
        shares /= shares.std()
        skewness = float(np.mean(shares**3)) if metric.row_loss else 0.0
        return Tails(len(shares), skewness / (1 + metric.is_root), float(np.mean(shares**4)))


@lru_cache(maxsize=1)
def _draw(seed: int, n_units: int) -> tuple[Ints, Floats]:
    """Each unit's bundle, and each resample's copies of each bundle. All models get the same."""
    random = np.random.default_rng([seed, _STREAM])
    count = min(n_units, _MOST_BUNDLES)
    draws = (
        random.integers(count, size=(_RESAMPLES, count)) + count * np.arange(_RESAMPLES)[:, None]
    )
    copies = np.bincount(draws.ravel(), minlength=draws.size).reshape(_RESAMPLES, count)
    return random.permutation(n_units) % count, copies.astype(np.float64)
