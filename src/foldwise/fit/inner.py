"""Splitting and scoring inside a split's training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.domain import Floats, Ints
from foldwise.errors import InputError
from foldwise.fit.fitted import Prediction, predict_with
from foldwise.fit.training import FitContext
from foldwise.score import METRICS, score_split  # the one import from a later stage
from foldwise.split import InnerSplitter


def inner_splits(
    setting: FitContext, folds: int, y: NDArray, keys: Ints | None
) -> list[tuple[Ints, Ints]]:
    """Training and test positions, with groups kept whole and time running forward."""
    if keys is None and setting.split_by != "row":
        raise InputError(
            f"Inner resampling needs each row's {setting.split_by}, and these rows have none. "
            "Put `wrapper` before any step that makes new rows."
        )
    is_class = setting.classes is not None
    splitter = InnerSplitter(folds, setting.seed, setting.stratify, is_class, setting.split_by)
    return list(splitter.split((y if keys is None else keys).reshape(len(y), -1), y))


@dataclass(frozen=True)
class InnerScorer:
    """A scikit-learn scorer of a `Recipe`: higher is better, and NaN is undefined."""

    metric: str
    setting: FitContext

    @classmethod
    def of(cls, metric: str | None, setting: FitContext) -> "InnerScorer":
        return cls(metric or ("rmse" if setting.classes is None else "accuracy"), setting)

    def __call__(self, recipe: Any, X: Floats, y: NDArray) -> float:
        return self.score(y, predict_with(recipe.fitted_, X, self.setting.n_classes))

    def score(self, y: NDArray, prediction: Prediction) -> float:
        predicted, scores, kind = prediction
        metric, setting = METRICS[self.metric], self.setting
        if metric.needs == "probabilities" and kind != "prob":
            return np.nan
        value = score_split(self.metric, y, predicted, scores, setting.n_classes, setting.positive)
        return float(metric.merit(value))
