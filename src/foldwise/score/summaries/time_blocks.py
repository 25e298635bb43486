"""One model's scores in consecutive blocks of time, for the test of splits by time."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from foldwise.domain import Ints
from foldwise.score.metrics import Metric
from foldwise.score.samples.layout import Layout
from foldwise.score.samples.sample import Sample
from foldwise.score.samples.subsets import Blocks, LeaveOut
from foldwise.score.summaries.evidence import ByTime, Evidence, finite, split_weights
from foldwise.split.temporal import arrivals

# Fewer blocks cost power, and more are too short to be independent of their neighbours.
N_BLOCKS = 10
PARTS_OF_A_BLOCK = 5
_FEWEST_PARTS = 20  # for an autocorrelation


def with_time_blocks(
    evidence: Mapping[str, Evidence], metrics: Mapping[str, Metric], layout: Layout
) -> dict[str, Evidence]:
    """Add the scores by block of time, unless all test rows have one time."""
    cells = {pooled: _Cells(layout, pooled) for pooled in {one.pooled for one in evidence.values()}}
    return {
        name: replace(own, by_time=cells[own.pooled].scored(own, metrics[name]))
        for name, own in evidence.items()
    }


class _Cells:
    """Each period's part of each block. Under a pooled metric, all rows are one period."""

    def __init__(self, layout: Layout, pooled: bool) -> None:
        assert layout.rows.times is not None
        self.layout = layout
        times = arrivals(layout.rows.times, layout.rows.groups)[layout.predictions.row]
        counting = layout.counted
        period = layout.folds.of_row[counting]
        self.persistence = _persistence(layout, counting, times[counting])
        keys = blocks_of(times[counting], period) + (0 if pooled else period * N_BLOCKS)
        self.rows = counting[keys.argsort(kind="stable")]
        cells, self.cell = np.unique(np.sort(keys), return_inverse=True)
        self.period, self.block = np.divmod(cells, N_BLOCKS)
        self.is_part = np.bincount(self.period)[self.period] > 1
        self.weights = None if layout.weights is None else layout.weights[self.rows]
        sizes = np.bincount(self.cell, self.weights)
        self.shares = sizes / np.bincount(self.period, sizes)[self.period]

    def scored(self, evidence: Evidence, metric: Metric) -> ByTime | None:
        """The jackknife's pseudo-value for each cell. For a mean loss it is the cell's mean.

        A cell is left out of its period, so it needs no score of its own, as an AUC lacks where
        the cell holds one class.
        """
        if np.isnan(evidence.estimate) or len(np.unique(self.block)) < 2:
            return None
        period, is_part = self.period, self.is_part
        values = (np.array([evidence.estimate]) if evidence.pooled else evidence.scores)[period]
        if is_part.any():
            rest = finite(metric.compute(self._without_each))
            values[is_part] += (1 / self.shares[is_part] - 1) * (values[is_part] - rest)
        # Where a score rests on one cell alone, the other cells would understate its variance.
        values[np.isin(period, period[np.isnan(values)])] = np.nan
        weights = None if evidence.pooled else split_weights(metric, self.layout)
        shares = self.shares if weights is None else self.shares * np.nan_to_num(weights)[period]
        return ByTime(values, shares, self.block, self.persistence)

    @cached_property
    def _without_each(self) -> Sample:
        """For each cell that is only part of its period, the rest of that period."""
        kept = self.is_part[self.cell]
        weights = None if self.weights is None else self.weights[kept]
        cell = (self.is_part.cumsum() - 1)[self.cell[kept]]
        periods, period = np.unique(self.period[self.is_part], return_inverse=True)
        subsets = LeaveOut(
            Blocks(cell, len(period), weights), Blocks(period[cell], len(periods), weights), period
        )
        return self.layout.by_repeat.take(self.rows[kept], subsets)


def blocks_of(times: Ints, period: Ints, count: int = N_BLOCKS) -> Ints:
    """Each row's block. Equal times stay together, and each period counts alike."""
    distinct, time_of_row = np.unique(times, return_inverse=True)
    if len(distinct) <= count:
        return time_of_row
    sizes = np.bincount(time_of_row, 1 / np.bincount(period)[period])
    middles = (sizes.cumsum() - sizes / 2) / sizes.sum()
    return np.minimum(middles * count, count - 1).astype(np.intp)[time_of_row]


def _persistence(layout: Layout, chosen: Ints, times: Ints) -> float:
    """The autocorrelation of the size of the errors, from one part of a block to the next.

    NaN where there are too few distinct times to tell.
    """
    errors = layout.rows.task_type.row_errors(layout)[chosen]
    part = blocks_of(times, layout.folds.of_row[chosen], N_BLOCKS * PARTS_OF_A_BLOCK)
    parts, part = np.unique(part, return_inverse=True)
    weights = np.ones(len(chosen)) if layout.weights is None else layout.weights[chosen]
    means = np.bincount(part, weights * errors) / np.bincount(part, weights)
    if len(parts) < _FEWEST_PARTS:
        return np.nan
    if not 1e-9 * means.mean() < means.std() < np.inf:
        return 0.0
    scaled = (means - means.mean()) / means.std()
    return float(scaled[1:] @ scaled[:-1] + 2) / len(parts)  # 2 makes up for the estimate's bias
