"""Splits that train on the past and test on what follows."""

import numpy as np

from foldwise.domain import Floats, Ints, Partition
from foldwise.errors import InputError


def expanding_window(
    times: Ints, groups: Ints | None, folds: int, gap: tuple[Floats, float] | None = None
) -> Partition:
    """A first block, then `folds` test periods, each trained on all that came before it.

    A group is tested whole in the period where it first appears, so it is new to the model.
    Each of its rows joins the training rows only once that row's own period is over.
    `gap` is each row's time and a length: a period trains on no row within that of its start.
    """
    arrived = arrivals(times, groups)
    rows_at = np.bincount(arrived)
    distinct = np.flatnonzero(rows_at)
    if len(distinct) <= folds:
        raise InputError(_too_few_times(len(distinct), folds, grouped=groups is not None))
    starts = distinct[_period_starts(rows_at[distinct], folds)]
    first_train = np.searchsorted(starts, times, side="right")
    if gap is not None:
        clock, length = gap
        clock_at = np.zeros(times.max() + 1)
        clock_at[times] = clock
        # A row exactly one gap before the start stays out, even where the sum is rounded down.
        ends = clock + length + 4 * np.spacing(np.abs(clock) + length)
        first_train = np.maximum(first_train, np.searchsorted(clock_at[starts], ends, side="right"))
    test_fold = np.searchsorted(starts, arrived, side="right") - 1
    return Partition(test_fold.astype(np.int32), first_train.astype(np.int32))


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
