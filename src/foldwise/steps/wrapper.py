"""Selecting columns by the score of the learner that will use them."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import check_cv, cross_val_score
from sklearn.pipeline import make_pipeline

from foldwise.domain import Feature, Floats, Task
from foldwise.errors import InputError
from foldwise.learners.parameters import require_count
from foldwise.steps.encoding import Encoder
from foldwise.steps.selector import ColumnSelector

Standing = tuple[int, float]


def standing(fold_scores: Floats) -> Standing:
    """Orders candidates: first by the folds in which the score is defined, then by its mean."""
    defined = fold_scores[~np.isnan(fold_scores)]
    if not len(defined) or np.isinf(defined).any():
        return 0, -np.inf
    # Twelve digits, so that the order of a sum cannot break a tie.
    return len(defined), float(f"{defined.mean():.12g}")


def forward_selection(
    n_columns: int, standing_of: Callable[[list[int]], Standing], k: int | None
) -> tuple[list[int], Standing]:
    """Add the best column until there are `k`, or without `k` until the score stops rising."""
    chosen: list[int] = []
    reached: Standing = (0, -np.inf)
    while len(chosen) < min(k or n_columns, n_columns):
        tried = {c: standing_of(sorted([*chosen, c])) for c in range(n_columns) if c not in chosen}
        best = max(tried, key=tried.__getitem__)
        if not tried[best][0]:
            raise InputError(
                "The wrapper's metric is undefined in every inner fold. "
                "Use another metric, or fewer inner folds."
            )
        if k is None and tried[best] <= reached:
            break
        chosen, reached = sorted([*chosen, best]), tried[best]
    return chosen, reached


class WrapperSelection(ColumnSelector):
    """Adds, one at a time, the column with which `estimator` cross-validates best.

    Unlike `SequentialFeatureSelector` it tells the estimator which columns are categories.

    Parameters
    ----------
    estimator : one with a `features` parameter gets the columns as they are, any other gets
        them from a standardising `Encoder`.
    features : the columns of an encoded matrix; see `foldwise.learners.inputs`.
    k : how many columns to keep. By default the search ends when the score stops rising.
    cv, scoring : as in `cross_val_score`.
    task : unless given, a target of floats is numeric and any other holds classes.
    """

    def __init__(
        self,
        estimator: Any,
        features: Sequence[Feature] | None = None,
        *,
        k: int | None = None,
        cv: Any = 3,
        scoring: Any = None,
        task: Task | None = None,
    ) -> None:
        self.estimator = estimator
        self.features = features
        self.k = k
        self.cv = cv
        self.scoring = scoring
        self.task = task

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        if self.k is not None:
            require_count("k", self.k, at_least=1)
        X, y, is_class = self._inputs(X, y, self.task)
        y = self.classes_[y] if is_class else y
        splits = list(check_cv(self.cv, y, classifier=is_class).split(X, y, groups))
        chosen, (_, self.score_) = forward_selection(
            X.shape[1], lambda columns: self._standing(X, y, columns, splits), self.k
        )
        self._keep(chosen)
        return self

    def _standing(self, X: Floats, y: Any, columns: list[int], splits: list) -> Standing:
        features = tuple(self.features_[column] for column in columns)
        if hasattr(self.estimator, "features"):
            estimator = clone(self.estimator).set_params(features=features)
        else:
            estimator = make_pipeline(Encoder(features, standardize=True), self.estimator)
        return standing(
            cross_val_score(
                estimator, X[:, columns], y, cv=splits, scoring=self.scoring, error_score="raise"
            )
        )
