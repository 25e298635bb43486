"""A whole model, with its searches, as one scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, RegressorTags, Tags

from foldwise.config.model import ModelConfig
from foldwise.domain import Feature, Floats, Ints
from foldwise.fit.fitted import FittedModel
from foldwise.fit.learning import fit_plain
from foldwise.fit.training import FitContext, TrainingSet


def fit_model(model: ModelConfig, setting: FitContext, sample: TrainingSet) -> FittedModel:
    """Search, fit, calibrate and set the threshold, all on the sample's rows alone."""
    if model.tune or model.candidates:
        from foldwise.fit.search import fit_best

        return fit_best(model, setting, sample)
    if model.calibrate or model.threshold is not None:
        from foldwise.fit.adjustment import fit_adjusted

        return fit_adjusted(model, setting, sample)
    return fit_plain(model, setting, sample)


class Recipe(BaseEstimator):
    """A model on the encoded matrix and the coded target. `fitted_` is the `FittedModel`."""

    def __init__(
        self, model: ModelConfig, setting: FitContext, features: tuple[Feature, ...]
    ) -> None:
        self.model = model
        self.setting = setting
        self.features = features

    def fit(self, X: Floats, y: NDArray, keys: Ints | None = None) -> Self:
        """`keys` holds each row's group or time, which inner resampling respects."""
        sample = TrainingSet(np.asarray(X), np.asarray(y), keys, self.features, np.arange(len(X)))
        self.fitted_ = fit_model(self.model, self.setting, sample)
        return self

    def predict(self, X: Floats) -> NDArray:
        return self.fitted_.predict(X)

    def __sklearn_clone__(self) -> Any:
        # The parameters never change, and copying thousands of features costs more than a fit.
        return Recipe(self.model, self.setting, self.features)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        if self.setting.classes is None:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags
