"""Warnings that a learner sees less of the columns than it could, or ignores a setting."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from foldwise.config.model import ModelConfig
from foldwise.domain import Check, Floats
from foldwise.fit.catalog import is_builtin, learner_entry
from foldwise.fit.estimators import new_learner
from foldwise.fit.inputs import Inputs
from foldwise.fit.parts import compile_model
from foldwise.fit.pipeline.checks.objects import fitted_before_checks, ignored_settings
from foldwise.fit.pipeline.column_parameters import unaligned
from foldwise.fit.pipeline.forms import form_of
from foldwise.fit.pipeline.state import own_columns
from foldwise.fit.problem import Problem
from foldwise.learners.inputs import NativeMixin, categorical_mask

_LEAST_STEP = 1e-7  # between two values that scikit-learn's trees can split
# By the start of a class's name: how it gets categories and missing values as they are.
_TAKING_NATIVE_COLUMNS = {
    "HistGradientBoosting": "Add `input: frame`",
    "LGBM": "Use `learner: lightgbm`, or add `input: frame`,",
    "XGB": "Use `learner: xgboost`",
    "CatBoost": "Use `learner: catboost`",
}


def input_checks(name: str, config: ModelConfig, problem: Problem) -> list[Check]:
    """Warnings for a model that suits the data."""
    checks: list[Check] = []
    for candidate, model in compile_model(config).suited(problem.rows, problem).items():
        learner = new_learner(model.config, problem.rows.task, 0)
        checks += _setting_checks(candidate or name, model.config, learner, problem)
        if not (candidate or config.steps):  # with steps, the user has thought about the input
            checks += _native_columns(name, config, learner, problem.inputs)
            checks += _lost_digits(name, config, problem.inputs)
    return checks


def _setting_checks(
    name: str, model: ModelConfig, learner: Any, problem: Problem
) -> Iterator[Check]:
    form = form_of(model, learner, problem.inputs)
    messages = [f"In {name}, {why}" for why in unaligned(model, learner, problem.inputs, form)]
    if not is_builtin(model):
        messages += ignored_settings(name, model, learner, problem)
        yield from fitted_before_checks(name, learner)
    yield from (Check("ignored_setting", None, message) for message in dict.fromkeys(messages))


def _native_columns(name: str, model: ModelConfig, learner: Any, inputs: Inputs) -> Iterator[Check]:
    """Say how a learner that could take categories and missing values gets them."""
    if model.input != "auto":
        return
    ways = [w for k, w in _TAKING_NATIVE_COLUMNS.items() if type(learner).__name__.startswith(k)]
    if not ways or isinstance(learner, NativeMixin) or form_of(model, learner, inputs) != "matrix":
        return
    columns = own_columns(model, inputs)[0]
    has_missing = np.isnan(inputs.X.min(axis=0)[columns]).any()
    changed = {
        "categories as one-hot columns": categorical_mask(inputs.features)[columns].any(),
        "missing values filled in": has_missing and not model.missing_indicators,
    }
    if changes := [change for change, holds in changed.items() if holds]:
        yield Check(
            "native_columns",
            None,
            f"{name} gets {' and '.join(changes)}, but it can take them as they are. "
            f"{ways[0]} for that, or set `input: matrix` to keep this. (models.{name}.input)",
        )


def _lost_digits(name: str, model: ModelConfig, inputs: Inputs) -> Iterator[Check]:
    """Warn where float32 cannot tell a column's values apart."""
    if not learner_entry(model).float32_features:
        return
    columns = own_columns(model, inputs)[0]
    low, high = np.fmin.reduce(inputs.X)[columns], np.fmax.reduce(inputs.X)[columns]
    narrow = columns[(low < high) & (high - low < 1e-4 * np.fmax(np.abs(high), 1))]
    if lost := [inputs.features[c].name for c in narrow if _is_mostly_lost(inputs.X[:, c])]:
        others = f" and {len(lost) - 1} more" if len(lost) > 1 else ""
        yield Check(
            "lost_digits",
            lost[0],
            f"{name} cannot tell most values of {lost[0]!r}{others} apart: they differ too little, "
            f"for their size or in themselves. Add `steps: [standardize]`. (models.{name}.steps)",
        )


def _is_mostly_lost(column: Floats) -> bool:
    values = np.unique(column[~np.isnan(column)])
    steps = np.diff(values.astype(np.float32)) > _LEAST_STEP
    is_rounding = np.ptp(values) < 1e-12 * np.abs(values).max()  # of a constant
    return not is_rounding and bool(steps.mean() < 0.5)
