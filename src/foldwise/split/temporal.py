"""Splits that train on the past and test on what follows."""

import numpy as np

from foldwise.clock import Clock
from foldwise.domain import Floats, Ints, Partition
from foldwise.errors import InputError
from foldwise.split.gap import Cutoffs


def expanding_window(
    times: Ints, groups: Ints | None, starts: Ints, cutoffs: Cutoffs | None = None
) -> Partition:
    """A first block, then a test period from each start, trained on all that came before it.

    A group is tested whole in the period where it first appears, so it is new to the model.
    Each of its rows joins the training rows only once that row's own period is over.
    """
    first_train = np.searchsorted(starts, times, side="right")
    if cutoffs is not None:
        latest = np.full(times.max() + 1, np.inf)
        latest[times] = cutoffs.latest
        from_then_on = np.minimum.accumulate(latest[::-1])[::-1]
        first_train = np.maximum(first_train, np.searchsorted(from_then_on[starts], cutoffs.times))
    test_fold = np.searchsorted(starts, arrivals(times, groups), side="right") - 1
    return Partition(test_fold.astype(np.int32), first_train.astype(np.int32))


def starts_by_size(times: Ints, groups: Ints | None, folds: int) -> Ints:
    """The first times of periods that hold about as many rows as each other and the first block."""
    rows_at = np.bincount(arrivals(times, groups))
    distinct = np.flatnonzero(rows_at)
    if len(distinct) <= folds:
        raise InputError(_too_few_times(len(distinct), folds, grouped=groups is not None))
    return distinct[_period_starts(rows_at[distinct], folds)]


def starts_by_length(clock: Clock, groups: Ints | None, folds: int, period: float | str) -> Ints:
    """The first times of the last `folds` periods. A stretch without rows is passed over."""
    clock.require_one_scale("resampling.period")
    distinct = np.flatnonzero(np.bincount(arrivals(clock.rank, groups)))
    times = clock.times[distinct]
    starts: list[int] = []
    end, n_left = times[-1:], len(times)
    while len(starts) < folds and n_left:
        before = clock.earlier(end, period, "resampling.period")
        first = int(np.searchsorted(times, before[0] + clock.rounding, side="right"))
        if first >= n_left and end[0] > times[n_left - 1]:
            end = times[n_left - 1 : n_left]
            continue
        end, n_left = before, min(first, n_left - 1)
        starts.append(n_left)
    if not n_left:
        fewer = f", or set resampling.folds (--folds) to {len(starts) - 1:,} or fewer"
        raise InputError(
            f"{folds:,} test periods of this length leave no rows to train on: the data runs from "
            f"{clock.as_text(times[0])} to {clock.as_text(times[-1])}. Shorten "
            f"resampling.period{fewer * (len(starts) > 2)}."
        )
    return distinct[starts[::-1]]


def rolling(split: Partition, clock: Clock, window: float | str) -> Partition:
    """The same test periods, each trained only on the last `window` of its past."""
    clock.require_one_scale("resampling.window")
    trains = [within(window, split.train(fold), clock) for fold in range(split.n_folds)]
    is_used = np.zeros(len(clock.rank), bool)
    for train in trains:
        is_used[train] = True
    return Partition(split.test_fold, np.where(is_used, split.first_train, split.n_folds), trains)


def within(window: float | str, rows: Ints, clock: Clock) -> Ints:
    """Those of the rows that lie less than `window` before the latest of them."""
    times: Floats = clock.times[clock.rank[rows]]
    last = times.max(keepdims=True)
    before = clock.earlier(last, window, "resampling.window")
    return rows[(times > before + clock.rounding) | (times == last)]


def arrivals(times: Ints, groups: Ints | None) -> Ints:
    """Each row's time, or the first time of its group."""
    if groups is None:
        return times
    first = np.full(int(groups.max()) + 1, times.max())
    np.minimum.at(first, groups, times)
    return first[groups]


def _period_starts(rows_at: Ints, folds: int) -> list[int]:
    """Where each period starts. It takes the times nearest to an equal share of the rows left."""
    before = np.concatenate([[0.0], np.cumsum(rows_at)])
    starts, start = [], 0
    for later_blocks in range(folds, 0, -1):
        goal = before[start] + (before[-1] - before[start]) / (later_blocks + 1)
        end = int(np.searchsorted(before, goal))
        if goal - before[end - 1] < before[end] - goal:
            end -= 1
        start = min(max(end, start + 1), len(rows_at) - later_blocks)
        starts.append(start)
    return starts


def _too_few_times(distinct: int, folds: int, grouped: bool) -> str:
    need = f"{folds:,} test periods and a first block to train on need {folds + 1:,} distinct times"
    remedies = []
    if distinct > 2:
        remedies.append(f"set resampling.folds (--folds) to {distinct - 1:,} or fewer")
    if grouped:
        cause = (
            f"With both a group and a time, each period tests the groups that are new in it. "
            f"{need} at which a group first appears, but the data has {distinct:,}."
        )
        remedies.append("remove `group` (--group) to forecast for known groups")
    else:
        cause = f"{need}, but the data has {distinct:,}."
        remedies.append("name a finer `time` column (--time)")
    remedies.append("or set resampling.scheme (--scheme) to kfold to ignore the order in time")
    return f"{cause} You can {', '.join(remedies)}."
