"""Hall's correlation-based feature selection."""

import heapq
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Self

import numpy as np

from foldwise.domain import Feature, Floats, Task
from foldwise.learners.parameters import require_count
from foldwise.steps.association import Binned, Correlated
from foldwise.steps.encoding import MOST_LEVELS
from foldwise.steps.selector import ColumnSelector

_LEAST_GAIN = 1e-5
_NO_ASSOCIATION = 1e-6

Subset = tuple[int, ...]


class CFS(ColumnSelector):
    """Keeps the subset with the highest `merit_` that a forward best-first search finds.

    merit = Σ w_i r(i, target) / √(Σ Σ w_i w_j r(i, j)), over the subset's columns.
    For classes, r is the symmetric uncertainty of MDL-cut columns and w is 1. For a numeric
    target, r is the absolute correlation and w is the column's standard deviation.

    Parameters
    ----------
    features : the columns of an encoded matrix; see `foldwise.learners.inputs`.
    patience : the search ends after this many expansions in a row without a better subset.
    task : unless given, a target of floats is numeric and any other holds classes.
    """

    def __init__(
        self,
        features: Sequence[Feature] | None = None,
        *,
        patience: int = 5,
        task: Task | None = None,
    ) -> None:
        self.features = features
        self.patience = patience
        self.task = task

    def fit(self, X: Any, y: Any) -> Self:
        require_count("patience", self.patience, at_least=1)
        X, y, is_class = self._inputs(X, y, self.task)
        if is_class:
            binned = Binned(X, y, self.features_, MOST_LEVELS)
            merits = _Merits(
                binned.symmetric_uncertainty(y + 1),
                lambda column: binned.symmetric_uncertainty(binned.codes[column]),
                np.ones(X.shape[1]),
            )
        else:
            table = Correlated(X, self.features_)
            merits = _Merits(
                table.with_column(Correlated.of_target(y, is_class)),
                lambda column: table.with_column(table, column),
                table.spread,
            )
        subset, self.merit_ = _best_first(merits, self.patience)
        self._keep(subset)
        return self


class _Merits:
    def __init__(
        self, with_target: Floats, with_column: Callable[[int], Floats], weight: Floats
    ) -> None:
        self._relevance, self._weight = weight * with_target, weight
        self._with_column = cache(with_column)

    def with_one_more(self, subset: Subset) -> Floats:
        """The merit of the subset with each other column added."""
        members = list(subset)
        overlap = sum((self._overlap(column) for column in members), np.zeros(len(self._weight)))
        above = self._relevance[members].sum() + self._relevance
        below = np.sqrt(overlap[members].sum() + 2 * overlap + self._weight**2)
        merits = np.divide(above, below, out=np.zeros(len(above)), where=below > 0)
        merits[members] = -np.inf
        return merits

    def _overlap(self, column: int) -> Floats:
        association = self._with_column(column)
        # A constant column goes with nothing. Counting it as redundant keeps it out.
        association = np.where(association < _NO_ASSOCIATION, 1, association)
        association[column] = 1
        return association * self._weight * self._weight[column]


def _best_first(merits: _Merits, patience: int) -> tuple[Subset, float]:
    """Where no column says anything of the target, the first one is kept."""
    best: Subset = (0,)
    best_merit, stale = 0.0, 0
    frontier: list[tuple[float, Subset]] = [(0.0, ())]
    seen: set[Subset] = set()
    while frontier and stale < patience:
        _, subset = heapq.heappop(frontier)
        merit = merits.with_one_more(subset)
        stale += 1
        for column in np.flatnonzero(merit > best_merit + _LEAST_GAIN).tolist():
            if merit[column] > best_merit + _LEAST_GAIN:
                best, best_merit, stale = (*subset, column), float(merit[column]), 0
        for column in np.argsort(-merit, kind="stable")[: 2 * patience].tolist():
            child = tuple(sorted((*subset, column)))
            if column not in subset and child not in seen:
                seen.add(child)
                heapq.heappush(frontier, (-merit[column], child))
    return best, best_merit
