"""Scoring each column alone, and keeping the best `k`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from foldwise.domain import Feature, Floats, Task
from foldwise.learners.parameters import require_count
from foldwise.steps.association import Binned, Correlated
from foldwise.steps.selector import ColumnSelector


class _Ranking(ColumnSelector):
    def __init__(self, features: Sequence[Feature] | None = None, *, k: int = 10) -> None:
        self.features = features
        self.k = k

    def fit(self, X: Any, y: Any) -> Self:
        require_count("k", self.k, at_least=1)
        self.scores_ = self._scores(X, y)
        # Rounding lets the earlier of two equally good columns win.
        self._keep(np.argsort(-self.scores_.round(10), kind="stable")[: self.k])
        return self

    def _scores(self, X: Any, y: Any) -> Floats:
        raise NotImplementedError


class InfoGainRanking(_Ranking):
    """Keeps the `k` columns with the highest H(class) - H(class | column), in `scores_` as bits.

    Numbers are first cut by MDL. Missing values are spread over their column's levels.
    """

    def _scores(self, X: Any, y: Any) -> Floats:
        X, y, _ = self._inputs(X, y, "classification")
        return Binned(X, y, self.features_).information_gain(y + 1)


class ChiSquaredRanking(_Ranking):
    """Keeps the `k` columns with the highest Pearson's chi-squared against the class.

    Numbers are first cut by MDL. Missing values are spread over their column's levels.
    """

    def _scores(self, X: Any, y: Any) -> Floats:
        X, y, _ = self._inputs(X, y, "classification")
        return Binned(X, y, self.features_).chi_squared(y + 1)


class CorrelationRanking(_Ranking):
    """Keeps the `k` columns with the highest absolute Pearson correlation with the target.

    Categories and classes count through their indicators, weighted by frequency.
    Unless `task` is given, a target of floats is numeric and any other holds classes.
    """

    def __init__(
        self, features: Sequence[Feature] | None = None, *, k: int = 10, task: Task | None = None
    ) -> None:
        super().__init__(features, k=k)
        self.task = task

    def _scores(self, X: Any, y: Any) -> Floats:
        X, y, is_class = self._inputs(X, y, self.task)
        return Correlated(X, self.features_).with_column(Correlated.of_target(y, is_class))
