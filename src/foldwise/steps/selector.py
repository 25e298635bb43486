"""What the steps that select columns share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from foldwise.domain import Floats, Task
from foldwise.errors import InputError
from foldwise.learners.inputs import NativeMixin, classification_inputs, regression_inputs


class ColumnSelector(NativeMixin, SelectorMixin, BaseEstimator):
    """Keeps whole columns, categories and missing values included. `fit` sets `support_`."""

    support_: NDArray[np.bool_]

    def _inputs(self, X: Any, y: Any, task: Task | None) -> tuple[Floats, NDArray, bool]:
        """The encoded matrix, the coded target, and whether that holds classes."""
        is_class = holds_classes(y, task)
        X, y = (classification_inputs if is_class else regression_inputs)(self, X, y)
        return X, y, is_class

    def _keep(self, columns: Any) -> None:
        self.support_ = np.isin(np.arange(self.n_features_in_), columns)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def holds_classes(y: Any, task: Task | None) -> bool:
    """Unless the task is given, floats are a numeric target and all else are classes."""
    if task not in (None, "classification", "regression"):
        raise InputError(f"`task` is {task!r}. Give classification or regression.")
    return np.asarray(y).dtype.kind != "f" if task is None else task == "classification"
