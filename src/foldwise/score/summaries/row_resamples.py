"""The variance of the test rows: a model's main predictions, scored on other draws of the rows."""

from functools import cached_property

import numpy as np

from foldwise.domain import Floats, Ints
from foldwise.score.metrics import Metric
from foldwise.score.samples.layout import Layout, draw_resamples
from foldwise.score.samples.sample import Sample
from foldwise.score.samples.subsets import Resamples
from foldwise.score.summaries.evidence import Evidence, ExtraScores, Tails, finite
from foldwise.split.schemes import count_units

_RESAMPLES = 200
_MOST_SUBSAMPLES = 1_000
_ENOUGH_PREDICTIONS = 100_000  # on a large table, further repeats add little but time
_STREAM = 0xB10C
_ROUNDING = 1e-9  # which sums of weights bring, and counts do not


class RowResamples:
    """The main predictions of all repeats, on bootstrap resamples and on the rows of any blocks."""

    def __init__(self, main: Layout, blocks: Layout | None = None, n_blocks: int = 1) -> None:
        repeats = max(2, int(main.repeats.edges.searchsorted(_ENOUGH_PREDICTIONS)))
        if repeats < main.repeats.count:
            first = main.predictions.take(np.arange(main.repeats.edges[repeats]))
            main = Layout(main.rows, main.partitions[:repeats], first, main.seed)
        self.main, self.blocks, self.n_blocks = main, blocks, n_blocks
        row, groups = main.predictions.row, main.rows.groups
        self.units = row if groups is None else groups[row]

    def added_to(self, evidence: Evidence, metric: Metric) -> ExtraScores:
        extra = evidence.extra
        scores = np.r_[evidence.scores, [] if extra.per_repeat is None else extra.per_repeat]
        # A baseline ranks no row above another of its split, though pooled splits differ.
        rounding = 0 if self.main.weights is None else _ROUNDING
        is_flat = metric.needs == "scores" and np.nanstd(scores) <= rounding

        def score(sample: Sample) -> Floats:
            values = finite(metric.compute(sample))
            return np.full_like(values, evidence.estimate) if is_flat else values

        if self.blocks and extra.per_repeat is not None:
            extra = extra._replace(
                per_repeat=extra.per_repeat.reshape(-1, self.n_blocks),
                rows_alone=score(self._in_blocks).reshape(-1, self.n_blocks),
            )
        return extra._replace(
            resampled=score(self._bootstrap),
            tails=self._tails(metric),
            squared_errors=self._squared_errors if metric.unit_power else None,
            has_tuned_threshold=metric.needs == "labels" and self._has_tuned_threshold,
        )

    @cached_property
    def _bootstrap(self) -> Sample:
        seed, n_units = self.main.seed, count_units(self.main.rows)[0]
        subsample, copies = draw_resamples(seed, _STREAM, n_units, _RESAMPLES, _MOST_SUBSAMPLES)
        return self._sample(subsample[self.units], np.ascontiguousarray(copies))

    @cached_property
    def _in_blocks(self) -> Sample:
        assert self.blocks is not None
        is_in = np.array([one.test_fold >= 0 for one in self.blocks.partitions])
        patterns = np.left_shift(1, np.arange(len(is_in), dtype=np.int64)) @ is_in
        _, examples, cell = np.unique(patterns, return_index=True, return_inverse=True)
        # With that many copies a block weighs as much as the table, as a resample must.
        copies = is_in[:, examples] * float(self.n_blocks)
        return self._sample(cell[self.main.predictions.row], copies)

    def _sample(self, unit_of_row: Ints, copies: Floats) -> Sample:
        return self.main.sample(Resamples(unit_of_row, copies, self.main.weights, first_order=True))

    @cached_property
    def _has_tuned_threshold(self) -> bool:
        """Whether each split cuts the scores at one threshold, but no threshold serves them all."""
        main, positive, scores = self.main, self.main.rows.positive, self.main.predictions.scores
        if positive is None or scores is None:
            return False
        is_flagged, starts = main.predicted == positive, main.folds.edges[:-1]
        lowest = np.minimum.reduceat(np.where(is_flagged, scores[:, positive], np.inf), starts)
        highest = np.maximum.reduceat(np.where(is_flagged, -np.inf, scores[:, positive]), starts)
        return bool((highest <= lowest).all() and highest.max() > lowest.min())

    def _tails(self, metric: Metric) -> Tails | None:
        """The shape of the rows' errors. None for a bounded metric, or one not made of errors."""
        main = self.main
        if np.isfinite(metric.range).all():
            return None
        if metric.row_loss:
            return self._tails_of(metric.row_loss(main.by_repeat), 1 + metric.is_root)
        tails = self._squared_errors if metric.pooled else None
        return tails and tails._replace(skewness=0.0)

    @cached_property
    def _squared_errors(self) -> Tails | None:
        main = self.main
        if not main.rows.task_type.has_residuals:
            return None
        return self._tails_of(np.square(main.predicted - main.actual, dtype=float))

    def _tails_of(self, losses: Floats, root: int = 1) -> Tails | None:
        weights = np.ones(len(losses)) if self.main.weights is None else self.main.weights
        shares = np.bincount(self.units, weights * (losses - np.average(losses, weights=weights)))
        shares = shares[np.bincount(self.units) > 0]
        if not 0 < shares.std() < np.inf:
            return None
        scaled = shares / shares.std()
        return Tails(len(shares), float(np.mean(scaled**3)) / root, float(np.mean(scaled**4)))
