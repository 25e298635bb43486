"""Fitting a whole model. Searches and adjustments load only for the models that have them."""

import numpy as np

from foldwise.config.model import ModelConfig
from foldwise.errors import InputError
from foldwise.fit.fitted import FittedModel
from foldwise.fit.learning import fit_plain
from foldwise.fit.training import FitContext, TrainingSet


def fit_model(model: ModelConfig, context: FitContext, data: TrainingSet) -> FittedModel:
    """Search, fit, calibrate and set the threshold, all on the given rows alone."""
    data = without_weight_0(model, data)
    if model.tune or model.candidates:
        from foldwise.fit.tuning.search import fit_best

        return fit_best(model, context, data, fit_model)
    if model.calibrate or model.threshold is not None:
        from foldwise.fit.adjustment import fit_adjusted

        return fit_adjusted(model, context, data)
    return fit_plain(model, context, data)


def without_weight_0(model: ModelConfig, data: TrainingSet) -> TrainingSet:
    """The rows that count. The others would still shape kernels, bins, samples and inner folds."""
    weights = data.rows.weights
    if weights is None or weights.all() or _takes_every_row(model, data):
        return data
    if not weights.any():
        raise InputError(
            f"All {len(weights):,} training rows of a split have the weight 0. "
            "Leave such rows out of the data, or use fewer folds."
        )
    return data.take(np.flatnonzero(weights))


def _takes_every_row(model: ModelConfig, data: TrainingSet) -> bool:
    """An object that gets X as it was given is fitted just as `cross_validate` fits it."""
    takes_given = model.pickle is not None and data.inputs.given is not None
    candidates = (_takes_every_row(each, data) for each in model.candidates.values())
    return model.weighting == "metrics" or takes_given or any(candidates)
