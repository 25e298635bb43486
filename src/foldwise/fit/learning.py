"""Fitting a model's steps and learner once, with the parameters as they stand."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.config.model import ModelConfig
from foldwise.domain import Feature, Rows
from foldwise.fit.catalog import learner_entry
from foldwise.fit.estimators import is_builtin, new_learner, score_kind_of, seed_globals
from foldwise.fit.fitted import FittedModel
from foldwise.fit.forms import FORMS, auto_form
from foldwise.fit.labels import agree_on_labels
from foldwise.fit.step_state import StepState
from foldwise.fit.training import FitContext, TrainingSet


@dataclass(frozen=True)
class Prepared:
    """The training rows after the steps, in the learner's input form."""

    X: Any
    rows: Rows
    form: str
    features: tuple[Feature, ...]
    fitted: FittedModel  # the transforms and choices so far, with no learner


def fit_plain(model: ModelConfig, context: FitContext, data: TrainingSet) -> FittedModel:
    learner = new_learner(model, data.rows.task, context.seed)
    return fit_prepared(model, context, prepare(model, context, data, learner), learner)


def prepare(
    model: ModelConfig, context: FitContext, data: TrainingSet, learner: Any = None
) -> Prepared:
    """For a built-in learner the result serves any parameters, and `learner` is not needed."""
    state = StepState(data)
    if model.steps and not data.has_one_class:
        from foldwise.fit.stepping import apply_steps  # most models have none

        apply_steps(model, context, state, fit_plain)
    fitted = FittedModel(state.transforms, None, choices=state.choices)
    if state.is_encoded:
        fitted.input_names = [feature.name for feature in state.features]
    form = "none" if state.data.has_one_class else auto_form(model, learner, state.features)
    X = FORMS[form](state, learner_entry(model), learner)
    return Prepared(X, state.data.rows, form, state.features, fitted)


def fit_prepared(
    model: ModelConfig, context: FitContext, prepared: Prepared, learner: Any = None
) -> FittedModel:
    """Leaves `prepared` as it is, unless the learner overwrites its input."""
    rows, y = prepared.rows, prepared.rows.y.copy()
    if learner is None:
        learner = new_learner(model, rows.task, context.seed)
    fitted = replace(prepared.fitted, learner=learner, choices=list(prepared.fitted.choices))
    if rows.has_classes:
        fitted.score_kind = fitted.learner_kind = score_kind_of(learner)
        fitted.argmax_margin = learner_entry(model).argmax_margin
        # Some libraries insist on the labels 0, 1, ... with none left out.
        is_present = np.bincount(y) > 0
        fitted.classes, y = np.flatnonzero(is_present), (is_present.cumsum() - 1)[y]
        fitted.labels = np.arange(len(fitted.classes))
        if len(fitted.classes) == 1:
            fitted.learner = None
            return fitted
        if not is_builtin(model) or model.params:
            fitted.labels = agree_on_labels(learner, model, rows.classes or (), fitted.classes)
            y = fitted.labels[y]
    if prepared.form == "native":
        learner.features = prepared.features
    _fit_learner(model, learner, prepared.X, y, context.seed)
    return fitted


def _fit_learner(model: ModelConfig, learner: Any, X: Any, y: NDArray, seed: int) -> None:
    if not is_builtin(model):
        seed_globals(seed)
    threads = learner_entry(model).threads_in_fit
    if threads is None or threads in model.params:
        learner.fit(X, y)
        return
    setattr(learner, threads, model.resources.threads)
    learner.fit(X, y)
    setattr(learner, threads, None)
