"""Splits within a training set, for tuning and selection."""

import numpy as np

from foldwise.config.resampling import Resampling
from foldwise.domain import Ints, Rows
from foldwise.errors import InputError
from foldwise.split.assignment import assign_folds
from foldwise.split.chance import Chance, Purpose
from foldwise.split.gap import cutoffs_of, gap_name
from foldwise.split.schemes import against_the_rest
from foldwise.split.strata import strata_of
from foldwise.split.temporal import arrivals, expanding_window, starts_by_size


def inner_splits(
    rows: Rows, resampling: Resampling, folds: int, seed: int
) -> list[tuple[Ints, Ints]]:
    """Training and test positions, by the rules of the outer scheme.

    There are fewer than `folds` where rows, groups or times are too few, or where the gap leaves
    nothing to train on. Where all groups begin together, only the groups count.
    """
    in_time = rows.times is not None and (rows.groups is None or resampling.scheme_type.by_time)
    groups, times = _dense(rows.groups), _dense(rows.times) if in_time else None
    if times is not None and groups is not None and not arrivals(times, groups).any():
        times = None
    units = groups if times is None else arrivals(times, groups)
    distinct = len(rows.y if units is None else np.unique(units))
    if distinct < 2:
        unit = "group" if groups is not None else "time" if in_time else "row"
        raise InputError(
            f"A training set with a single {unit} cannot be split again, as a search, calibration, "
            "early stopping or a prediction interval needs. "
            "Change resampling.folds (--folds) so that each trains on more, "
            "or use a model that needs no inner splits."
        )
    if times is not None:
        starts = starts_by_size(times, groups, min(folds, distinct - 1))
        splits = expanding_window(times, groups, starts, cutoffs_of(rows, resampling))
    else:
        strata = strata_of(rows, resampling.stratify)
        strata = np.unique(strata, return_inverse=True)[1] if rows.has_classes else strata
        chance = Chance(seed, Purpose.INNER)
        splits = against_the_rest(assign_folds(strata, groups, min(folds, distinct), chance))
    pairs = [(splits.train(fold), splits.test(fold)) for fold in range(splits.n_folds)]
    if not len(pairs[-1][0]):
        gap = gap_name(rows, resampling)
        raise InputError(
            f"With the {gap}, a training set is too short to be split again for tuning or "
            f"selection. Shorten the {gap}, or lower resampling.folds (--folds)."
        )
    return [(train, test) for train, test in pairs if len(train)]


def _dense(codes: Ints | None) -> Ints | None:
    return None if codes is None else np.unique(codes, return_inverse=True)[1]
