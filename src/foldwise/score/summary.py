"""One model's predictions, boiled down to what comparing needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from foldwise.config.designs import CURVE, FIVE_BY_TWO, HALVES, MAIN
from foldwise.domain import Floats, Ints, Predictions
from foldwise.score.choice import choose_metrics
from foldwise.score.evaluation import Evaluation
from foldwise.score.evidence import (
    Evidence,
    counts_in_one_repeat,
    estimates_per_repeat,
    gather,
    missing_input,
    no_evidence,
    scores_per_split,
)
from foldwise.score.layout import Layout, Splits
from foldwise.score.metrics import METRICS
from foldwise.score.sample import defined_mean, ratio


class Classified(NamedTuple):
    """What a classifier gets whichever metrics are asked for."""

    counts: tuple[int, int]  # right and tested rows in one repeat
    cells: Ints  # actual x classes + predicted, for the cells of the confusion matrix in use
    mean_counts: Floats
    per_class: Floats  # rows of support, precision, recall and f1


@dataclass(frozen=True)
class Summary:
    model: str
    splits: Splits
    evidence: dict[str, Evidence]  # by metric, the leading one first
    classified: Classified | None = None
    curve: dict[float, "Summary"] = field(default_factory=dict)  # by training fraction


@np.errstate(over="ignore", invalid="ignore")  # a diverged model's scores become null
def summarise(
    evaluation: Evaluation,
    model: str,
    predictions: Mapping[str, Predictions],
    failed_points: Mapping[str, str] | None = None,
) -> Summary:
    """Score one model's predictions. They, and the failures on its curve, go by design name."""
    names, _ = choose_metrics(evaluation.metrics, evaluation.rows)
    one_test_set = evaluation.has_one_test_set

    def lay_out(design: str) -> Layout:
        partitions = evaluation.partitions[design]
        return Layout(evaluation.rows, partitions, predictions[design], evaluation.seed)

    main = lay_out(MAIN)
    evidence = {name: gather(name, main, one_test_set) for name in names}
    curve = {}
    for design in evaluation.designs:
        if failed_points and design.name in failed_points:
            partitions = evaluation.partitions[design.name]
            layout = Layout(evaluation.rows, partitions, main.predictions, evaluation.seed)
            nothing = no_evidence(layout, failed_points[design.name])
            curve[design.fraction] = Summary(model, layout.splits, dict.fromkeys(names, nothing))
        elif design.kind == CURVE:
            layout = lay_out(design.name)
            points = {name: gather(name, layout, one_test_set) for name in names}
            curve[design.fraction] = Summary(model, layout.splits, points)
        elif design.kind in (HALVES, FIVE_BY_TWO):
            layout = lay_out(design.name)
            evidence = {
                name: _with_design(design.kind, name, found, layout)
                for name, found in evidence.items()
            }
    classified = None if evaluation.rows.classes is None else _classified(main)
    return Summary(model, main.splits, evidence, classified, curve)


def _with_design(kind: str, name: str, evidence: Evidence, layout: Layout) -> Evidence:
    metric = METRICS[name]
    if missing_input(metric, layout):
        return evidence
    if kind == HALVES:
        return replace(evidence, halves=estimates_per_repeat(metric, layout, evidence.pooled))
    return replace(evidence, five_by_two=scores_per_split(metric, layout))


def _classified(layout: Layout) -> Classified:
    n_classes = layout.by_repeat.n_classes
    totals = np.bincount(layout.actual * n_classes + layout.predicted)
    cells = np.flatnonzero(totals)
    correct, actual, predicted = layout.by_repeat.counts
    shares = ((correct, predicted), (correct, actual), (2 * correct, actual + predicted))
    return Classified(
        counts_in_one_repeat(METRICS["accuracy"], layout),
        cells,
        totals[cells] / layout.repeats.count,
        np.array([actual.mean(0), *(defined_mean(ratio(*share), 0) for share in shares)]),
    )
