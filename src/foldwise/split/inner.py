"""Splits within a training set, for tuning and selection."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from foldwise.config.resampling import Resampling
from foldwise.domain import Ints, Rows
from foldwise.errors import InputError
from foldwise.split.chance import Chance, Purpose
from foldwise.split.dealing import deal
from foldwise.split.schemes import against_the_rest
from foldwise.split.strata import strata_of
from foldwise.split.temporal import arrivals, expanding_window

SplitBy = Literal["row", "group", "time", "group and time"]


def inner_splits(
    rows: Rows, resampling: Resampling, folds: int, seed: int
) -> list[tuple[Ints, Ints]]:
    """Training and test positions, by the rules of the outer scheme.

    There are fewer than `folds` where rows, groups or times are too few. Where all groups begin
    together, only the groups count.
    """
    in_time = rows.times is not None and (rows.groups is None or resampling.scheme == "temporal")
    groups, times = _dense(rows.groups), _dense(rows.times) if in_time else None
    if times is not None and groups is not None and not arrivals(times, groups).any():
        times = None
    units = groups if times is None else arrivals(times, groups)
    distinct = len(rows.y if units is None else np.unique(units))
    if distinct < 2:
        unit = "group" if groups is not None else "time" if in_time else "row"
        raise InputError(
            f"A training set with a single {unit} cannot be split again for tuning or "
            "selection. Change resampling.folds (--folds) so that each trains on more, "
            "or use a model that needs no inner splits."
        )
    if times is not None:
        splits = expanding_window(times, groups, min(folds, distinct - 1))
    else:
        strata = strata_of(rows, resampling.stratify)
        strata = np.unique(strata, return_inverse=True)[1] if rows.has_classes else strata
        chance = Chance(seed, Purpose.INNER)
        splits = against_the_rest(deal(strata, groups, min(folds, distinct), chance))
    return [(splits.train(fold), splits.test(fold)) for fold in range(splits.n_folds)]


def _dense(codes: Ints | None) -> Ints | None:
    return None if codes is None else np.unique(codes, return_inverse=True)[1]


@dataclass(frozen=True)
class InnerSplitter:
    """A scikit-learn `cv` object that splits by the same rules as the outer scheme.

    With `by="group"` or `by="time"`, the last column of X holds the group or the time. With
    `by="group and time"` the last two do; where all groups begin together, only they count.
    It makes fewer than `folds` splits where there are too few rows, groups or times.
    """

    folds: int
    seed: int
    stratify: bool
    classification: bool
    by: SplitBy = "row"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training and the test positions of each split. `groups` is not used."""
        n, (whole, times) = np.shape(X)[0], self._keys(X)
        folds = self._possible_folds(n, whole, times)
        if times is not None:
            splits = expanding_window(times, whole, folds)
        else:
            chance = Chance(self.seed, Purpose.INNER)
            splits = against_the_rest(deal(self._strata(y, n), whole, folds, chance))
        for fold in range(folds):
            yield splits.train(fold), splits.test(fold)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """How many splits `split` yields for X; without X, the most that it can."""
        return self.folds if X is None else self._possible_folds(np.shape(X)[0], *self._keys(X))

    def _possible_folds(self, n: int, groups: Ints | None, times: Ints | None) -> int:
        units = groups if times is None else arrivals(times, groups)
        distinct = n if units is None else len(np.unique(units))
        if distinct < 2:
            raise InputError(
                f"A training set with a single {self.by} cannot be split again for tuning or "
                "selection. Change resampling.folds (--folds) so that each trains on more, "
                "or use a model that needs no inner splits."
            )
        return min(self.folds, distinct if times is None else distinct - 1)

    def _keys(self, X: Any) -> tuple[Ints | None, Ints | None]:
        """The groups and the times that the splits respect."""
        if self.by == "row":
            return None, None
        columns = np.asarray(X).T
        last = np.unique(columns[-1], return_inverse=True)[1]
        if self.by != "group and time":
            return (last, None) if self.by == "group" else (None, last)
        groups = np.unique(columns[-2], return_inverse=True)[1]
        return groups, last if arrivals(last, groups).any() else None

    def _strata(self, y: Any, n: int) -> Ints:
        if y is None or not self.stratify:
            return np.zeros(n, np.uint16)
        y = np.ravel(y)
        if not self.classification:
            return strata_of(Rows("regression", y.astype(float)), stratify=True)
        labels = y.astype(str) if y.dtype == object else y  # mixed objects have no order
        return np.unique(labels, return_inverse=True)[1]
