"""Warnings that a learner sees less of the columns than it could."""

from collections.abc import Iterator

import numpy as np

from foldwise.config.model import ModelConfig
from foldwise.domain import Check, Floats
from foldwise.fit.catalog import learner_entry
from foldwise.fit.estimators import new_learner
from foldwise.fit.forms import form_of
from foldwise.fit.own_settings import setting_checks
from foldwise.fit.problem import Problem
from foldwise.fit.step_state import own_columns
from foldwise.fit.suitability import suited_variants
from foldwise.learners.inputs import NativeMixin, categorical_mask

_LEAST_STEP = 1e-7  # between two values that scikit-learn's trees can split
# By the start of a class's name: how it gets categories and missing values as they are.
_TAKING_NATIVE_COLUMNS = {
    "HistGradientBoosting": "Add `input: frame`",
    "LGBM": "Use `learner: lightgbm`, or add `input: frame`,",
    "XGB": "Use `learner: xgboost`",
    "CatBoost": "Use `learner: catboost`",
}


def input_checks(name: str, model: ModelConfig, problem: Problem) -> list[Check]:
    """For a model that suits the data. One with steps has had its input thought about."""
    if model.predictions:
        return []
    variants = suited_variants(model, problem.rows, problem.metrics)
    checks = [c for n, each in variants.items() for c in setting_checks(n or name, each, problem)]
    if model.candidates or model.steps:
        return checks
    return [*checks, *_native_columns(name, model, problem), *_lost_digits(name, model, problem)]


def _native_columns(name: str, model: ModelConfig, problem: Problem) -> Iterator[Check]:
    """Tells a learner that could take categories and missing values how to get them."""
    if model.input != "auto":
        return
    learner, inputs = new_learner(model, problem.rows.task, 0), problem.inputs
    ways = [w for k, w in _TAKING_NATIVE_COLUMNS.items() if type(learner).__name__.startswith(k)]
    if not ways or isinstance(learner, NativeMixin) or form_of(model, learner, inputs) != "matrix":
        return
    columns = own_columns(model, inputs)[0]
    has_missing = np.isnan(inputs.X.min(axis=0)[columns]).any()
    found = {
        "categories as one-hot columns": categorical_mask(inputs.features)[columns].any(),
        "missing values filled in": has_missing and not model.missing_indicators,
    }
    if changes := [change for change, holds in found.items() if holds]:
        yield Check(
            "native_columns",
            None,
            f"{name} gets {' and '.join(changes)}, but it can take them as they are. "
            f"{ways[0]} for that, or set `input: matrix` to keep this. (models.{name}.input)",
        )


def _lost_digits(name: str, model: ModelConfig, problem: Problem) -> Iterator[Check]:
    """The trees that must have an awkward target rescaled also hold their features in 32 bits."""
    entry, inputs = learner_entry(model), problem.inputs
    if entry.awkward_target != "rescale" or entry.library == "lightgbm":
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
