"""Learning vector quantisation: a few prototypes per class, and the nearest one decides."""

import math
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.domain import Floats, Ints
from foldwise.learners.parameters import require_count, require_number

_MOST_PROTOTYPES = 30
_BLOCK_CELLS = 2**18
_TINY = 1e-100


class LVQ(ClassifierMixin, BaseEstimator):
    """Generalised LVQ (Sato and Yamada, 1995), for complete and standardised numbers.

    With a row's squared distances to the nearest prototype of its own class, a, and of another,
    b, training lowers the sum of sigmoid(steepness * (a - b) / (a + b)), by L-BFGS.

    Parameters
    ----------
    prototypes_per_class : None takes the square root of each class's rows, up to 30.
    steepness : the higher, the more training heeds only the rows near a border.
    max_iter : the most L-BFGS iterations.
    random_state : seeds the choice of starting prototypes, by k-means++ within each class.
    """

    def __init__(
        self,
        prototypes_per_class: int | None = None,
        *,
        steepness: float = 5.0,
        max_iter: int = 30,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.steepness = steepness
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        if self.prototypes_per_class is not None:
            require_count("prototypes_per_class", self.prototypes_per_class, at_least=1)
        require_number("steepness", self.steepness, above=0)
        require_count("max_iter", self.max_iter, at_least=1)
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        # The cost ignores origin and scale, but the optimiser's steps and the rounding do not.
        self.center_ = X.mean(axis=0)
        X = X - self.center_
        scale = math.sqrt(np.vdot(X, X) / X.size) or 1.0
        X /= scale
        random = check_random_state(self.random_state)
        starts = [self._starts(X[y == label], random) for label in range(len(self.classes_))]
        self.prototype_classes_ = np.repeat(np.arange(len(starts)), [len(s) for s in starts])
        prototypes, self.n_iter_ = np.vstack(starts), 0
        if len(self.classes_) > 1:
            result = minimize(
                self._cost,
                prototypes.ravel(),
                args=(X, y),
                jac=True,
                method="L-BFGS-B",
                options={"maxiter": self.max_iter},
            )
            prototypes, self.n_iter_ = result.x.reshape(prototypes.shape), int(result.nit)
        self.prototypes_ = prototypes * scale + self.center_
        return self

    def predict(self, X: Any) -> Any:
        nearest = self._class_distances(X).argmin(axis=1)
        return self.classes_[nearest]

    def decision_function(self, X: Any) -> Floats:
        """Each class's margin (b - a) / (b + a), from -1 to 1; of two classes, the second's."""
        own = self._class_distances(X)
        if len(self.classes_) == 1:
            return np.ones_like(own)
        first, second = np.partition(own, 1, axis=1)[:, :2].T[:, :, None]
        other = np.where(own == first, second, first)
        margins = (other - own) / (other + own + _TINY)
        return margins[:, 1] if len(self.classes_) == 2 else margins

    def _starts(self, X: Floats, random: np.random.RandomState) -> Floats:
        from sklearn.cluster import kmeans_plusplus  # slow to import, and needed only here

        wanted = self.prototypes_per_class or min(math.isqrt(len(X)), _MOST_PROTOTYPES)
        seeds, _ = kmeans_plusplus(X, min(wanted, len(X)), random_state=random)
        used, cell = np.unique(_squared_distances(X, seeds).argmin(axis=1), return_inverse=True)
        return np.array([X[cell == at].mean(axis=0) for at in range(len(used))])

    def _cost(self, flat: Floats, X: Floats, y: Ints) -> tuple[float, Floats]:
        prototypes = flat.reshape(-1, X.shape[1])
        cost, gradient = 0.0, np.zeros_like(prototypes)
        for block in gen_batches(len(X), max(_BLOCK_CELLS // len(prototypes), 1)):
            rows = X[block]
            each, distances = np.arange(len(rows)), _squared_distances(rows, prototypes)
            is_own = y[block, None] == self.prototype_classes_
            own = np.where(is_own, distances, np.inf).argmin(axis=1)
            other = np.where(is_own, np.inf, distances).argmin(axis=1)
            a, b = distances[each, own], distances[each, other]
            total = a + b + _TINY
            loss = expit(self.steepness * (a - b) / total)
            slope = 4 * self.steepness * loss * (1 - loss) / total**2
            pull = np.zeros_like(distances)
            pull[each, own], pull[each, other] = slope * b, -slope * a
            cost += loss.sum()
            gradient += pull.sum(axis=0)[:, None] * prototypes - pull.T @ rows
        return cost, gradient.ravel()

    def _class_distances(self, X: Any) -> Floats:
        """The squared distance from each row to the nearest prototype of each class."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        prototypes = self.prototypes_ - self.center_
        firsts = np.searchsorted(self.prototype_classes_, np.arange(len(self.classes_)))
        nearest = np.empty((len(X), len(firsts)))
        for block in gen_batches(len(X), max(_BLOCK_CELLS // len(prototypes), 1)):
            distances = _squared_distances(X[block] - self.center_, prototypes)
            nearest[block] = np.minimum.reduceat(distances, firsts, axis=1)
        return nearest


def _squared_distances(X: Floats, prototypes: Floats) -> Floats:
    distances = X @ (-2 * prototypes.T)
    distances += np.einsum("ij,ij->i", X, X)[:, None]
    distances += np.einsum("ij,ij->i", prototypes, prototypes)
    return np.maximum(distances, 0, out=distances)
