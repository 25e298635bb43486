"""A model with prediction intervals."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foldwise.config.model import ModelConfig
from foldwise.fit.part import Model, Wrapper

if TYPE_CHECKING:
    from foldwise.fit.fitted import FittedModel
    from foldwise.fit.training import FitContext, TrainingSet


class WithIntervals(Wrapper):
    """Conformal intervals from out-of-fold errors. Each inner fit repeats any search."""

    setting = "prediction_interval"
    folds = 5

    def __init__(self, config: ModelConfig, inner: Model, level: float) -> None:
        super().__init__(config, inner)
        self.level = level

    def _fit(self, context: FitContext, data: TrainingSet) -> FittedModel:
        from foldwise.fit.postprocessing.conformal import half_width

        fitted = self.inner.fit(context, data)
        splits, scale = self.splits(context, data.rows), self.config.target_transform
        fitted.half_width = half_width(self.inner.fit, context, data, splits, self.level, scale)
        fitted.interval_transform = scale
        return fitted
