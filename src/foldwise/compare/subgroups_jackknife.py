"""Each level's estimate and its uncertainty, by a jackknife over bundles of rows or groups."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from foldwise.compare.subgroups_levels import Levels
from foldwise.domain import Floats, Ints
from foldwise.score import Metric
from foldwise.score.layout import Layout
from foldwise.score.sample import Sample, defined_mean, ratio
from foldwise.score.subsets import Blocks, LeaveOut

FEWEST_ROWS = 10
FEWEST_GROUPS = 5
_BUNDLES = 40
_PERIODS = 20  # the bundles of rows that are ordered by time
_MOST_REPEATS = 3
_ROWS_WORTH_ONE_REPEAT = 10_000
_STREAM = 0x5B6
_ROUNDING = 1e-11


class LevelEstimates(NamedTuple):
    """An entry per level. NaN stands for undefined."""

    estimate: Floats
    lower: Floats
    upper: Floats
    df: Floats
    correlation: Floats  # levels x levels; groups and periods can span several


class LevelJackknife:
    """One model's predictions, sorted by repeat, level and bundle."""

    def __init__(self, layout: Layout, levels: Levels, is_temporal: bool, inflation: float) -> None:
        predictions, self.n_levels = layout.predictions, len(levels.names)
        counting = np.arange(len(predictions.row))
        if layout.weights is not None:
            counting = np.flatnonzero(layout.weights)
        row, repeat = predictions.row[counting], predictions.repeat[counting].astype(np.intp)
        tested = np.flatnonzero(np.bincount(row))
        self.rows = np.bincount(levels.of_row[tested], minlength=self.n_levels)
        # Repeated holdouts test more rows than one of them does.
        self.inflation = inflation * len(row) / layout.repeats.count / len(tested)

        groups = layout.rows.groups
        self.is_within_groups = groups is not None and _each_in_one(levels.of_row, groups)
        units = None if self.is_within_groups else groups
        self.spans_levels = units is not None or is_temporal
        many = len(tested) >= _ROWS_WORTH_ONE_REPEAT
        self.n_repeats = min(layout.repeats.count, 1 if many else _MOST_REPEATS)
        cell = (repeat * self.n_levels + levels.of_row[row]) * _BUNDLES
        random = np.random.default_rng([layout.seed, _STREAM])
        for one in range(self.n_repeats):
            mine = row[repeat == one]
            if is_temporal and layout.rows.times is not None:
                cell[repeat == one] += _periods(layout.rows.times[mine])
            else:
                unit = mine if units is None else units[mine]
                cell[repeat == one] += _dealt(unit, levels.of_row[mine], random)

        order = np.argsort(cell, kind="stable")
        cell, order = cell[order], counting[order]
        weights = None if layout.weights is None else layout.weights[order]
        self.block_keys, blocks = _blocks(cell // _BUNDLES, weights)
        self.whole = layout.by_repeat.take(order, blocks)
        first = slice(np.searchsorted(cell, self.n_repeats * self.n_levels * _BUNDLES))
        weights = None if weights is None else weights[first]
        self.bundle_keys, bundles = _blocks(cell[first], weights)
        keys, parents = _blocks(cell[first] // _BUNDLES, weights)
        left_out = LeaveOut(bundles, parents, np.searchsorted(keys, self.bundle_keys // _BUNDLES))
        self.left_out = layout.by_repeat.take(order[first], left_out)
        self.sizes = self._per_level(blocks.sizes)
        self.n_bundles = self._per_bundle(np.ones(bundles.count), 0).sum(-1)

    @property
    def has_too_few(self) -> np.ndarray:
        return (self.rows < FEWEST_ROWS) | (self.n_bundles.max(0) < FEWEST_GROUPS)

    def estimates(self, metric: Metric, confidence: float, is_flat: bool) -> LevelEstimates:
        """`is_flat`: the scores differ only between splits, which must not pass for a ranking."""
        whole, left_out = self.whole, self.left_out
        if is_flat and metric.needs == "scores":
            whole, left_out = _flattened(whole), _flattened(left_out)
        estimate = self._per_level(metric.compute(whole))
        deviations = self._deviations(metric.compute(left_out))
        squares = (deviations**2).sum(-1)
        error = np.sqrt(self.inflation * defined_mean(squares, 0))
        error[error <= _ROUNDING * np.abs(estimate)] = 0
        error[self.has_too_few] = np.nan
        # Where a few bundles hold most of the variance, it is known less well (Satterthwaite).
        spread = (deviations**4).sum(-1) - ratio(squares**2, self.n_bundles)
        df = np.fmin(defined_mean(ratio(2 * squares**2, spread), 0), self.n_bundles.max(0) - 1)

        correlation = np.eye(self.n_levels)
        if self.spans_levels:
            products = np.einsum("rlb,rmb->lm", *[np.nan_to_num(deviations)] * 2)
            scale = np.sqrt(np.diag(products))
            correlation = np.nan_to_num(ratio(products, np.outer(scale, scale)))
            np.fill_diagonal(correlation, 1)
        trials = self._trials(metric, error == 0)
        bounds = _bounds(metric.range, estimate, error, df, trials, confidence)
        return LevelEstimates(estimate, *bounds, df, correlation)

    def _deviations(self, values: Floats) -> Floats:
        """Repeats x levels x bundles, scaled so that a level's squares sum to its variance."""
        values = np.where(np.isfinite(values), values, np.nan)
        is_used, count = self._per_bundle(np.ones(len(values)), 0), self.n_bundles[..., None]
        values = self._per_bundle(values, 0)
        centred = (values - ratio(values.sum(-1, keepdims=True), count)) * is_used
        return centred * np.sqrt(ratio(count - 1, count))  # type: ignore[no-any-return]

    def _trials(self, metric: Metric, never_varies: np.ndarray) -> Floats:
        """The most trials that an interval may rest on, whatever the jackknife finds."""
        if metric.effective_trials is not None:
            return self._per_level(metric.effective_trials(self.whole))
        fewest = self.rows.astype(np.float64)
        if self.whole.n_classes:
            counts = self.whole.counts.actual
            shares = np.where(counts > 0, counts, np.inf).min(1) / counts.sum(1)
            fewest *= self._per_level(shares)
        return np.where(never_varies, fewest, np.inf)

    def _per_level(self, values: Floats) -> Floats:
        """The mean over the repeats."""
        table = np.full((self.block_keys[-1] // self.n_levels + 1, self.n_levels), np.nan)
        table.flat[self.block_keys] = np.where(np.isfinite(values), values, np.nan)
        return defined_mean(table, 0)

    def _per_bundle(self, values: Floats, elsewhere: float) -> Floats:
        table = np.full((self.n_repeats, self.n_levels, _BUNDLES), elsewhere, np.float64)
        table.flat[self.bundle_keys] = values
        return table


def _bounds(
    limits: tuple[float, float],
    estimate: Floats,
    error: Floats,
    df: Floats,
    trials: Floats,
    confidence: float,
) -> tuple[Floats, Floats]:
    """Intervals that lean away from the metric's limits, as those of few rows must."""
    (lowest, highest), tail = limits, (1 - confidence) / 2
    margin = -special.stdtrit(df, tail) * error
    if np.isfinite(lowest) and np.isfinite(highest):
        # Korn and Graubard: the exact binomial interval, at the number of trials of this margin.
        span = highest - lowest
        share = np.clip((estimate - lowest) / span, 0, 1)
        equivalent = share * (1 - share) * ratio((special.ndtri(tail) * span) ** 2, margin**2)
        trials = np.where(np.isnan(error), np.nan, np.fmin(trials, equivalent))
        hits, misses = share * trials, (1 - share) * trials
        lower = np.where(hits == 0, 0, special.betaincinv(hits, misses + 1, tail))
        upper = np.where(misses == 0, 1, special.betaincinv(hits + 1, misses, 1 - tail))
        return lowest + span * lower, lowest + span * upper
    margin = np.where(margin > 0, margin, np.nan)
    if np.isinf(lowest) and np.isinf(highest):
        return estimate - margin, estimate + margin
    limit = lowest if np.isfinite(lowest) else highest
    factor = np.exp(ratio(margin, np.abs(estimate - limit)))
    ends = limit + (estimate - limit) / factor, limit + (estimate - limit) * factor
    return np.minimum(*ends), np.maximum(*ends)


def _blocks(keys: Ints, weights: Floats | None) -> tuple[Ints, Blocks]:
    is_start = np.append(True, keys[1:] != keys[:-1])
    return keys[is_start], Blocks(is_start.cumsum() - 1, int(is_start.sum()), weights)


def _dealt(unit: Ints, level: Ints, random: np.random.Generator) -> Ints:
    """Each row's bundle. Units stay whole, and those of a level spread evenly."""
    _, first, of_row = np.unique(unit, return_index=True, return_inverse=True)
    order = np.lexsort((random.random(len(first)), level[first]))
    return np.argsort(order)[of_row] % _BUNDLES


def _periods(times: Ints) -> Ints:
    return np.searchsorted(np.sort(times), times) * _PERIODS // len(times)


def _each_in_one(level: Ints, groups: Ints) -> bool:
    group_of_level = np.zeros(level.max() + 1, groups.dtype)
    group_of_level[level] = groups
    return bool((group_of_level[level] == groups).all())


def _flattened(sample: Sample) -> Sample:
    assert sample.scores is not None
    return replace(sample, scores=np.broadcast_to(sample.scores[0], sample.scores.shape))
