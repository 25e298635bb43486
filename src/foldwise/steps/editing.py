"""Dropping training rows for nearest neighbours. Distances are Euclidean."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from foldwise.domain import Floats, Ints
from foldwise.learners.parameters import require_count

_CLEARLY_NEARER = 1 - 1e-7  # a tie, up to rounding, could go either way in a classifier
_BLOCK_CELLS = 2**22


class _Editor(BaseEstimator):
    """`fit` sets `sample_indices_`, and `fit_resample` returns those rows, as in imblearn."""

    def fit(self, X: Any, y: Any) -> Self:
        self._check_parameters()
        X, y = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(y)
        self.sample_indices_ = np.sort(self._kept(X, np.unique(y, return_inverse=True)[1]))
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        kept = self.fit(X, y).sample_indices_
        return _take(X, kept), _take(y, kept)

    def _check_parameters(self) -> None:
        pass

    def _kept(self, X: Floats, y: Ints) -> Ints:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class WilsonEditing(_Editor):
    """Drops each row whose `n_neighbors` nearest other rows give another class more votes.

    A tied vote keeps the row. If no row would remain, all do.
    """

    def __init__(self, *, n_neighbors: int = 3) -> None:
        self.n_neighbors = n_neighbors

    def _check_parameters(self) -> None:
        require_count("n_neighbors", self.n_neighbors, at_least=1)

    def _kept(self, X: Floats, y: Ints) -> Ints:
        if len(X) == 1:
            return np.arange(1)
        search = NearestNeighbors(n_neighbors=min(self.n_neighbors, len(X) - 1)).fit(X)
        votes = y[search.kneighbors(return_distance=False)]
        most = np.max([(votes == vote[:, None]).sum(axis=1) for vote in votes.T], axis=0)
        kept = np.flatnonzero((votes == y[:, None]).sum(axis=1) == most)
        return kept if len(kept) else np.arange(len(X))


class CondensedNeighbors(_Editor):
    """Hart's rule: pass over the rows, storing each that 1-NN on the store gets wrong.

    Passes go on until one stores nothing. `random_state` shuffles the rows' order first.
    A row that is as near to another class as to its own counts as wrong.
    """

    def __init__(self, *, random_state: Any = None) -> None:
        self.random_state = random_state

    def _kept(self, X: Floats, y: Ints) -> Ints:
        order = check_random_state(self.random_state).permutation(len(X))
        return order[self._store(X[order], y[order])]

    def _store(self, X: Floats, y: Ints) -> Ints:
        return _condense(X, y)[0]


class ReducedNeighbors(CondensedNeighbors):
    """Gates' rule: condense, then drop each stored row without which 1-NN makes no new error."""

    def _store(self, X: Floats, y: Ints) -> Ints:
        store, friend = _condense(X, y)
        for row in store.tolist():
            rest, dependants = store[store != row], np.flatnonzero(friend == row)
            friends = _nearest_friends(X, y, dependants, rest) if len(rest) else None
            if friends is not None:
                store, friend[dependants] = rest, friends
        return store


def _condense(X: Floats, y: Ints) -> tuple[Ints, Ints]:
    """The store, and each row's nearest stored row of its class (-1 if 1-NN may get it wrong)."""
    to_friend, to_enemy = np.full((2, len(X)), np.inf)
    friend = np.full(len(X), -1)
    is_stored = np.zeros(len(X), bool)
    store, row = [], 0
    while True:
        store.append(row)
        is_stored[row] = True
        distance, is_alike = cdist(X[row : row + 1], X, "sqeuclidean")[0], y == y[row]
        is_nearer = is_alike & (distance < to_friend)
        friend[is_nearer], to_friend[is_nearer] = row, distance[is_nearer]
        np.minimum(to_enemy, distance, out=to_enemy, where=~is_alike)
        is_right = to_friend < to_enemy * _CLEARLY_NEARER
        waiting = np.flatnonzero(~(is_right | is_stored))
        if not len(waiting):
            return np.array(store), np.where(is_right, friend, -1)
        row = int(waiting[np.searchsorted(waiting, row) % len(waiting)])


def _nearest_friends(X: Floats, y: Ints, rows: Ints, store: Ints) -> Ints | None:
    """Each row's nearest stored row, or None unless all are clearly of the row's own class."""
    friends, stored, size = np.empty_like(rows), X[store], max(1, _BLOCK_CELLS // len(store))
    for start in range(0, len(rows), size):
        block = rows[start : start + size]
        distance, is_alike = cdist(X[block], stored, "sqeuclidean"), y[block, None] == y[store]
        to_enemy = distance.min(axis=1, where=~is_alike, initial=np.inf)
        if not (distance.min(axis=1) < to_enemy * _CLEARLY_NEARER).all():
            return None
        friends[start : start + size] = store[distance.argmin(axis=1)]
    return friends


def _take(rows: Any, kept: NDArray) -> Any:
    return rows.iloc[kept] if hasattr(rows, "iloc") else np.asarray(rows)[kept]
