"""Splits within a training set, for tuning and selection."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from foldwise.domain import Ints, Rows
from foldwise.errors import InputError
from foldwise.split.chance import Chance, Purpose
from foldwise.split.dealing import deal
from foldwise.split.schemes import against_the_rest
from foldwise.split.strata import strata_of
from foldwise.split.temporal import expanding_window


@dataclass(frozen=True)
class InnerSplitter:
    """A scikit-learn `cv` object that splits by the same rules as the outer scheme.

    With `by="group"` or `by="time"`, the last column of X holds the group or the time.
    It makes fewer than `folds` splits where there are too few rows, groups or times.
    """

    folds: int
    seed: int
    stratify: bool
    classification: bool
    by: Literal["row", "group", "time"] = "row"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the training and the test positions of each split. `groups` is not used."""
        units = self._units(X)
        folds = self._possible_folds(units)
        if self.by == "time":
            splits = expanding_window(units, None, folds)
        else:
            whole = units if self.by == "group" else None
            chance = Chance(self.seed, Purpose.INNER)
            splits = against_the_rest(deal(self._strata(y, len(units)), whole, folds, chance))
        for fold in range(folds):
            yield splits.train(fold), splits.test(fold)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """How many splits `split` yields for X; without X, the most that it can."""
        return self.folds if X is None else self._possible_folds(self._units(X))

    def _units(self, X: Any) -> Ints:
        if self.by == "row":
            return np.arange(np.shape(X)[0])
        return np.unique(np.asarray(X)[:, -1], return_inverse=True)[1]

    def _possible_folds(self, units: Ints) -> int:
        distinct = int(units.max(initial=-1)) + 1
        if distinct < 2:
            raise InputError(
                f"A training set with a single {self.by} cannot be split again for tuning or "
                "selection. Change resampling.folds (--folds) so that each trains on more, "
                "or use a model that needs no inner splits."
            )
        return min(self.folds, distinct - 1 if self.by == "time" else distinct)

    def _strata(self, y: Any, n: int) -> Ints:
        if y is None or not self.stratify:
            return np.zeros(n, np.uint16)
        y = np.ravel(y)
        if not self.classification:
            return strata_of(Rows(y.astype(float)), stratify=True)
        labels = y.astype(str) if y.dtype == object else y  # mixed objects have no order
        return np.unique(labels, return_inverse=True)[1]
