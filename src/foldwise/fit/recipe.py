"""Fitting a whole model. Searches and adjustments load only for the models that have them."""

from foldwise.config.model import ModelConfig
from foldwise.fit.fitted import FittedModel
from foldwise.fit.learning import fit_plain
from foldwise.fit.training import FitContext, TrainingSet


def fit_model(model: ModelConfig, context: FitContext, data: TrainingSet) -> FittedModel:
    """Search, fit, calibrate and set the threshold, all on the given rows alone."""
    if model.tune or model.candidates:
        from foldwise.fit.tuning.search import fit_best

        return fit_best(model, context, data, fit_model)
    if model.calibrate or model.threshold is not None:
        from foldwise.fit.adjustment import fit_adjusted

        return fit_adjusted(model, context, data)
    return fit_plain(model, context, data)
