"""What stands between a model and one dataset's columns, weights and target."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from foldwise.config.model import ModelConfig
from foldwise.domain import Rows
from foldwise.errors import suggest
from foldwise.fit.catalog import STEPS, learner_entry, step_entry
from foldwise.fit.estimators import input_tag, is_builtin, new_learner, new_step
from foldwise.fit.forms import form_of
from foldwise.fit.frames import reads_columns, reads_documents
from foldwise.fit.inputs import Inputs
from foldwise.fit.problem import Problem
from foldwise.fit.routing import routes_weights
from foldwise.fit.step_state import own_columns
from foldwise.fit.target import TARGET_TRANSFORMS
from foldwise.fit.weights import weight_names
from foldwise.learners.inputs import NativeMixin


def row_faults(model: ModelConfig, rows: Rows) -> Iterator[str]:
    if model.target_transform and not rows.has_classes:
        transform, low = TARGET_TRANSFORMS[model.target_transform], float(rows.y.min())
        if not transform.allows(low):
            way_out = "Use log1p or sqrt." if low == 0 else "Leave it out, or shift the target."
            yield (
                f"`target_transform: {model.target_transform}` needs a target {transform.needs}, "
                f"and the lowest value is {low:g}. {way_out}"
            )
    if "weights" in rows.roles:
        yield from _weight_faults(model, rows)


def _weight_faults(model: ModelConfig, rows: Rows) -> Iterator[str]:
    metrics_only = "Set `weighting: metrics` to fit without the weights, and still score with them."
    is_weighted, was_resampled = model.weighting != "metrics", False
    learner = new_learner(model, rows.task, 0)
    if is_weighted and not (weight_names(learner) or routes_weights(learner)):
        yield f"{model.learner} cannot take the rows' weights. {metrics_only}"
    for name, params in model.named_steps:
        if name == "wrapper" and was_resampled:
            yield "`wrapper` scores with weights, which resampled rows lack. Put it first."
        if step_entry(name).suits_weights:
            continue
        step = new_step(name, params, rows.task, 0)
        resamples = name not in STEPS and hasattr(step, "fit_resample")
        was_resampled |= resamples
        if resamples and is_weighted:
            yield f"The rows that the step {name} returns have no weights. {metrics_only}"
        elif model.weighting == "all" and not weight_names(step):
            yield (
                f"The step {name} cannot take the rows' weights. Set `weighting: learner` to fit "
                "it without them, or `weighting: metrics` to weight only the metrics."
            )


def column_faults(model: ModelConfig, problem: Problem) -> Iterator[str]:
    inputs, task = problem.inputs, problem.rows.task
    learner = new_learner(model, task, 0)
    if form_of(model, learner, inputs) == "given":
        yield from _given_faults(model, learner)
        return
    columns = dict.fromkeys([*inputs.column_names, *inputs.text])
    known = {*columns, *(feature.name for feature in inputs.features)}
    for key, names in (("features", model.features or []), ("drop", model.drop)):
        for name in (name for name in names if name not in known):
            yield f"`{key}` names {name!r}, which is not a feature. {suggest(name, columns)}"
    own = _own_inputs(model, inputs)
    if not (own.features or own.text) and learner_entry(model).takes != "nothing":
        yield "The model has no feature left to learn from."
    steps = [(n, new_step(n, p, task, 0)) for n, p in model.named_steps if n not in STEPS]
    for name, step in steps:
        if own.text and hasattr(step, "fit_resample") and reads_columns(step, own):
            yield f"The step {name} cannot make new text. Add `drop: [{', '.join(own.text)}]`."
    for name, part in [*steps, (model.learner, learner)]:
        if reads_documents(part) and (own.features or len(own.text) != 1):
            way_out = f"Add `features: [{next(iter(own.text))}]`" if own.text else ""
            yield (
                f"{name} starts with a vectorizer, which takes one text column alone. "
                f"{way_out or 'Name that column under `text`'}, or use a ColumnTransformer."
            )


def _given_faults(model: ModelConfig, learner: Any) -> Iterator[str]:
    plain = ModelConfig()
    for key in ("steps", "features", "drop", "input", "missing_indicators"):
        if getattr(model, key) != getattr(plain, key):
            yield f"An object gets X as it was given, so `{key}` cannot apply. Use a Pipeline."
    if input_tag(learner, "pairwise"):
        yield "A precomputed kernel or distance matrix is not supported. Give the features as X."


def _own_inputs(model: ModelConfig, inputs: Inputs) -> Inputs:
    """For their names alone: no matrix is copied."""
    columns, text = own_columns(model, inputs)
    features = tuple(inputs.features[column] for column in columns)
    return replace(inputs, features=features, text={name: inputs.text[name] for name in text})


def form_faults(model: ModelConfig, learner: Any) -> Iterator[str]:
    """What shows with no data."""
    entry = learner_entry(model)
    is_native = entry.takes == "columns" or isinstance(learner, NativeMixin)
    if model.input != "auto" and entry.takes == "nothing":
        yield f"{model.learner} looks at no column. Leave out `input`."
    elif model.input == "sparse" and (is_native or input_tag(learner, "sparse") is False):
        yield f"{model.learner} does not take a sparse matrix. Leave out `input`."
    elif model.input == "frame" and is_builtin(model) and not (is_native or entry.most_levels):
        yield f"{model.learner} takes only numbers, not a frame of categories. Leave out `input`."
