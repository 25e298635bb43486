"""Encoding the rows and the target for a learner, and fitting it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from foldwise.config.model import ModelConfig
from foldwise.domain import Feature, Floats, Ints, Rows
from foldwise.fit.catalog import is_builtin, learner_entry
from foldwise.fit.estimators import deep_params, new_learner, score_kind_of, seed_globals
from foldwise.fit.fitted import FittedModel
from foldwise.fit.inputs import Inputs
from foldwise.fit.pipeline.column_parameters import align_columns
from foldwise.fit.pipeline.forms import FORMS, form_of
from foldwise.fit.pipeline.labels import agree_on_labels, warn_of_another_positive
from foldwise.fit.pipeline.routing import fit_params, without_false_alarm
from foldwise.fit.pipeline.state import StepState
from foldwise.fit.pipeline.weights import fit_weights
from foldwise.fit.target import TARGET_TRANSFORMS, is_nearly_constant, mean_and_sd, transformed
from foldwise.fit.training import FitContext, LearnerInput
from foldwise.learners.boosters import Examples, confine_boosters
from foldwise.learners.inputs import NativeMixin

_IN_UNITS_OF_THE_LOSS = ("min_impurity_decrease", "ccp_alpha")


def learner_input(state: StepState, learner: Any, source: Inputs) -> LearnerInput:
    """Encode the rows that the steps left. For a built-in learner this serves any parameters."""
    left = state.data
    form = "none" if left.has_one_class else form_of(state.model, learner, left.inputs)
    X = FORMS[form](state, learner)
    features = state.features
    fitted = FittedModel(state.transforms, None, choices=state.choices, task=left.rows.task)
    fitted.form = "sparse" if form == "matrix" and issparse(X) else form
    fitted.sparse_steps = state.sparse_steps
    if state.is_encoded:
        fitted.input_names = [feature.name for feature in features]
    elif form == "matrix" and isinstance(learner, NativeMixin):
        features = tuple(map(Feature, state.transforms[-1].get_feature_names_out()))
    return LearnerInput(X, left.rows, features, fitted, source)


def fit_learner(
    model: ModelConfig,
    context: FitContext,
    prepared: LearnerInput,
    learner: Any = None,
    *,
    holdout: tuple[Ints, Ints] | None = None,
    validation: tuple[Any, Rows] | None = None,
) -> FittedModel:
    """Fit the learner. `prepared` stays as it is, unless the learner overwrites its input.

    A booster stops early on a `holdout` of those rows, or on transformed `validation` rows.
    """
    rows = prepared.rows
    if learner is None:
        learner = new_learner(model, rows.task, context.seed)
    fitted = replace(prepared.fitted, learner=learner, choices=list(prepared.fitted.choices))
    y = rows.task_type.learner_target(model, context, fitted, rows)
    if fitted.learner is None:
        return fitted
    if isinstance(learner, NativeMixin) and fitted.form in ("native", "matrix"):
        learner.features = prepared.features
    align_columns(model, learner, rows.task, prepared.source, fitted, prepared.features)
    given = prepared.source.fit_params() if fitted.takes_given else {}
    params = fit_params(model, learner, rows, given)
    if holdout:
        params["holdout"] = holdout
    if validation:
        params["validation"] = _examples(model, fitted, *validation)
    with _seeds_and_threads(model, learner, context.seed), without_false_alarm(params):
        learner.fit(prepared.X, y, **params)
    if holdout or validation:
        fitted.choices.append(("parameter", "n_estimators", str(learner.n_rounds_)))
    return fitted


def class_labels(
    model: ModelConfig, context: FitContext, fitted: FittedModel, rows: Rows
) -> NDArray:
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


def numeric_target(
    model: ModelConfig, context: FitContext, fitted: FittedModel, rows: Rows
) -> Floats:
    """The learner's numeric target. `fitted` gets what it needs to turn predictions back."""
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


def _examples(model: ModelConfig, fitted: FittedModel, X: Any, rows: Rows) -> Examples:
    """Held-out rows, with their target coded as in training."""
    if fitted.classes is not None:
        labels = np.full(rows.n_classes, -1)  # for a class that training lacked
        labels[fitted.classes] = fitted.labels
        y = labels[rows.y]
    else:
        mean, sd = fitted.target_scale or (0, 1)
        y = (transformed(rows.y, fitted.target_transform) - mean) / sd
    return Examples(X, y, fit_weights(model, rows))


def _must_rescale(model: ModelConfig, y: Floats) -> bool:
    treatment = learner_entry(model).flat_target
    if treatment == "fit" or not is_nearly_constant(y):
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
    if entry.is_booster or not is_builtin(model):
        confine_boosters([learner, *deep_params(learner).values()], seed, threads)
    if not is_builtin(model):
        seed_globals(seed)
    if entry.threads_in_fit is None or entry.threads_in_fit in model.params:
        yield
        return
    setattr(learner, entry.threads_in_fit, threads)
    yield
    setattr(learner, entry.threads_in_fit, None)
