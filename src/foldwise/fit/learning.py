"""Fitting a model's steps and learner once, with the parameters as they stand."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from foldwise.config.model import ModelConfig
from foldwise.domain import Feature, Floats, Rows
from foldwise.fit.catalog import learner_entry
from foldwise.fit.column_parameters import align_columns
from foldwise.fit.estimators import (
    deep_params,
    is_builtin,
    new_learner,
    score_kind_of,
    seed_globals,
)
from foldwise.fit.fitted import FittedModel
from foldwise.fit.forms import FORMS, form_of
from foldwise.fit.inputs import Inputs
from foldwise.fit.labels import agree_on_labels, warn_of_another_positive
from foldwise.fit.routing import fit_params, without_false_alarm
from foldwise.fit.step_state import StepState
from foldwise.fit.target import TARGET_TRANSFORMS, is_awkward, mean_and_sd, transformed
from foldwise.fit.training import FitContext, TrainingSet
from foldwise.fit.weights import fit_weights
from foldwise.learners.inputs import NativeMixin

_IN_UNITS_OF_THE_LOSS = ("min_impurity_decrease", "ccp_alpha")


@dataclass(frozen=True)
class LearnerInput:
    """The training rows after the steps, in the learner's input form."""

    X: Any
    rows: Rows
    features: tuple[Feature, ...]  # of X's columns, for a native learner
    fitted: FittedModel  # the transforms and choices so far, with no learner
    source: Inputs  # the rows before the steps


def fit_plain(model: ModelConfig, context: FitContext, data: TrainingSet) -> FittedModel:
    learner = new_learner(model, data.rows.task, context.seed)
    if stops_before_steps(model) and not data.has_one_class:
        return _fit_stopped(model, context, data, learner)
    return fit_prepared(model, context, prepare(model, context, data, learner), learner)


def stops_before_steps(model: ModelConfig) -> bool:
    """Steps copy rows, remove hard ones and learn from the target, so a holdout must come first."""
    stops_early = model.params.get("early_stopping_rounds") is not None
    return bool(model.steps and learner_entry(model).library and stops_early)


def _fit_stopped(
    model: ModelConfig, context: FitContext, data: TrainingSet, booster: Any
) -> FittedModel:
    """A first fit, steps included, finds the number of rounds. The second has all the rows."""
    from foldwise.fit.early_stopping import holdout

    training, held_out = map(data.take, holdout(context, data.rows))
    prepared = prepare(model, context, training)
    validation = prepared.fitted.transform(held_out.inputs), held_out.rows
    first = fit_prepared(model, context, prepared, validation=validation).learner
    if first is None:  # its rows have one class
        rounds = booster.n_estimators or booster.default_rounds
    else:
        rounds = first.n_rounds_
        booster.set_params(**first.options_)  # such as the learning rate that CatBoost chose
    booster.set_params(n_estimators=rounds, early_stopping_rounds=None)
    fitted = fit_prepared(model, context, prepare(model, context, data, booster), booster)
    fitted.choices.append(("parameter", "n_estimators", str(rounds)))
    return fitted


def prepare(
    model: ModelConfig, context: FitContext, data: TrainingSet, learner: Any = None
) -> LearnerInput:
    """For a built-in learner the result serves any parameters."""
    if learner is None:
        learner = new_learner(model, data.rows.task, context.seed)
    state = StepState.of(model, data)
    if model.steps and not data.has_one_class:
        from foldwise.fit.stepping import apply_steps  # most models have none

        apply_steps(context, state, learner, fit_plain)
    left = state.data
    form = "none" if left.has_one_class else form_of(model, learner, left.inputs)
    X = FORMS[form](state, learner)
    features = state.features
    fitted = FittedModel(state.transforms, None, choices=state.choices)
    fitted.form = "sparse" if form == "matrix" and issparse(X) else form
    fitted.sparse_steps = state.sparse_steps
    if state.is_encoded:
        fitted.input_names = [feature.name for feature in features]
    elif form == "matrix" and isinstance(learner, NativeMixin):
        features = tuple(map(Feature, state.transforms[-1].get_feature_names_out()))
    return LearnerInput(X, left.rows, features, fitted, data.inputs)


def fit_prepared(
    model: ModelConfig,
    context: FitContext,
    prepared: LearnerInput,
    learner: Any = None,
    validation: tuple[Any, Rows] | None = None,
) -> FittedModel:
    """Leaves `prepared` as it is, unless the learner overwrites its input.

    `validation` holds transformed rows on which a booster may stop early.
    """
    rows = prepared.rows
    if learner is None:
        learner = new_learner(model, rows.task, context.seed)
    fitted = replace(prepared.fitted, learner=learner, choices=list(prepared.fitted.choices))
    y = _labels(model, context, fitted, rows) if rows.has_classes else _numbers(model, fitted, rows)
    if fitted.learner is None:
        return fitted
    if isinstance(learner, NativeMixin) and fitted.form in ("native", "matrix"):
        learner.features = prepared.features
    align_columns(model, learner, rows.task, prepared.source, fitted, prepared.features)
    given = prepared.source.fit_params() if fitted.takes_given else {}
    params = fit_params(model, learner, rows, given)
    stops_early = learner_entry(model).library and learner.stops_early
    if stops_early:
        from foldwise.fit.early_stopping import stopping_params

        params |= stopping_params(model, context, fitted, rows, validation)
    with _seeds_and_threads(model, learner, context.seed), without_false_alarm(params):
        learner.fit(prepared.X, y, **params)
    if stops_early:
        fitted.choices.append(("parameter", "n_estimators", str(learner.n_rounds_)))
    return fitted


def _labels(model: ModelConfig, context: FitContext, fitted: FittedModel, rows: Rows) -> NDArray:
    """The learner's target. `fitted` gets what it needs to read the learner's answers."""
    learner = fitted.learner
    fitted.score_kind = fitted.learner_kind = score_kind_of(learner)
    fitted.argmax_margin = learner_entry(model).argmax_margin
    # Some libraries insist on the labels 0, 1, ... with none left out.
    is_present = np.bincount(rows.y) > 0
    fitted.classes = np.flatnonzero(is_present)
    fitted.labels = np.arange(len(fitted.classes))
    if len(fitted.classes) == 1:
        fitted.learner = None
    elif not is_builtin(model) or model.params:
        if fitted.takes_given and context.labels is not None:
            fitted.labels = context.labels[fitted.classes]
        else:
            fitted.labels = agree_on_labels(learner, model, rows, fitted.classes)
        warn_of_another_positive(learner, model, rows, fitted.labels)
    return fitted.labels[(is_present.cumsum() - 1)[rows.y]]


def _numbers(model: ModelConfig, fitted: FittedModel, rows: Rows) -> Floats:
    """The same for a numeric target."""
    fitted.target_transform = name = model.target_transform
    y = transformed(rows.y, name)
    is_asked = name is not None and TARGET_TRANSFORMS[name].standardizes
    if not (is_asked or _must_rescale(model, y)):
        return y
    fitted.target_scale = mean, sd = mean_and_sd(y, fit_weights(model, rows))
    if not is_asked and not isinstance(fitted.learner, NativeMixin):
        unit = sd if model.params.get("criterion") == "absolute_error" else sd**2
        for key in set(_IN_UNITS_OF_THE_LOSS) & set(model.params):
            setattr(fitted.learner, key, model.params[key] / unit)
    return (y - mean) / sd


def _must_rescale(model: ModelConfig, y: Floats) -> bool:
    treatment = learner_entry(model).awkward_target
    if treatment == "fit" or not is_awkward(y):
        return False
    loss = str([model.params.get(key) for key in ("criterion", "objective", "loss_function")])
    # These losses need a positive target, and depend on where 0 is.
    if treatment == "warn" or any(name in loss.lower() for name in ("poisson", "gamma", "tweedie")):
        warnings.warn(
            f"The target varies so little, for its size or in itself, that {model.learner} may "
            "take it for a constant. Add `target_transform: standardize`, or change its unit.",
            stacklevel=1,
        )
        return False
    return True


@contextmanager
def _seeds_and_threads(model: ModelConfig, learner: Any, seed: int) -> Iterator[None]:
    entry, threads = learner_entry(model), model.resources.threads
    if entry.library or not is_builtin(model):
        from foldwise.learners.boosters import confine_boosters

        confine_boosters([learner, *deep_params(learner).values()], seed, threads)
    if not is_builtin(model):
        seed_globals(seed)
    if entry.threads_in_fit is None or entry.threads_in_fit in model.params:
        yield
        return
    setattr(learner, entry.threads_in_fit, threads)
    yield
    setattr(learner, entry.threads_in_fit, None)
