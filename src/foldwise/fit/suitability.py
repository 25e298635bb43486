"""Whether a model suits a dataset."""

from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any

from sklearn.base import is_classifier, is_regressor

from foldwise.config.model import ModelConfig
from foldwise.domain import Rows
from foldwise.errors import InputError, suggest
from foldwise.fit.catalog import STEPS, learner_entry, metrics_used, step_entry
from foldwise.fit.data_faults import column_faults, form_faults, row_faults
from foldwise.fit.estimators import is_builtin, new_learner, new_step, score_kind_of
from foldwise.fit.labels import class_name
from foldwise.fit.own_settings import setting_faults
from foldwise.fit.parameters import learner_faults, tuned_values
from foldwise.fit.problem import Problem
from foldwise.score import Metric, available_metrics, find_metric

Metrics = Mapping[str, Metric]
_REPLACING = ("calibrate", "threshold")  # what `select` sets in place of a candidate's own
_SHARED = ("features", "input", "missing_indicators", "target_transform", "weighting")


def unsuited(model: ModelConfig, data: Problem | Rows) -> str | None:
    """Why a model that passed `check_model` cannot be used on the data, or None."""
    if model.predictions:
        return None
    rows, metrics, primary = (
        (data.rows, data.metrics, data.primary) if isinstance(data, Problem) else (data, None, None)
    )
    if reason := next(reasons_against(model, rows, metrics, primary), None):
        return reason
    # `select` leaves out a model of another task, but none for the faults that follow.
    for name, each in suited_variants(model, rows, metrics).items():
        faults = [*form_faults(each, new_learner(each, rows.task, 0)), *row_faults(each, rows)]
        if isinstance(data, Problem):
            faults += [*column_faults(each, data), *setting_faults(each, data)]
        if faults:
            return f"{name}: {faults[0]}" if name else faults[0]
    return None


def suited_variants(
    model: ModelConfig, rows: Rows, metrics: Metrics | None
) -> dict[str, ModelConfig]:
    suited = {
        n: m for n, m in variants(model).items() if not any(reasons_against(m, rows, metrics))
    }
    return suited or {"": model}


def reasons_against(
    model: ModelConfig, rows: Rows, metrics: Metrics | None = None, primary: str | None = None
) -> Iterator[str]:
    """Why the model does not suit the task. Stop at the first: later checks assume it."""
    metrics = available_metrics(None, rows) if metrics is None else metrics
    task = rows.task
    if model.task not in (None, task):
        yield f"The model is set to `task: {model.task}`, and this is {task}."
    steps = [(name, step_entry(name)) for name, _ in model.named_steps]
    for name, entry in [(model.learner, learner_entry(model)), *steps]:
        if task not in entry.tasks:
            yield f"{name} is for {entry.tasks[0]}, and this is {task}."
    if model.calibrate and not rows.has_classes:
        yield f"`calibrate` is for classification, and this is {task}."
    if model.target_transform and rows.has_classes:
        yield f"`target_transform` is for regression, and this is {task}."
    if model.threshold is not None and rows.n_classes != 2:
        found = f"there are {rows.n_classes}" if rows.has_classes else f"this is {task}"
        yield f"`threshold` is for two classes, and {found}."
    yield from _metric_reasons(model, rows, metrics)
    if not model.candidates:
        yield from _learner_reasons(model, rows, metrics, primary)
        return
    reasons = {
        n: next(reasons_against(m, rows, metrics, primary), None)
        for n, m in variants(model).items()
    }
    if all(reasons.values()):
        yield "No model to select from suits. " + " ".join(f"{n}: {r}" for n, r in reasons.items())


def variants(model: ModelConfig) -> dict[str, ModelConfig]:
    """The models of a `select`, each with the settings that were given for all."""
    return {
        name: candidate.model_copy(
            update={
                **_given(model, _SHARED + _REPLACING),
                **_given(candidate, _SHARED),
                "steps": model.steps + candidate.steps,
                "drop": model.drop + candidate.drop,
                "resources": model.resources,
            }
        )
        for name, candidate in model.candidates.items()
    }


def clashes(select: ModelConfig, candidate: ModelConfig) -> list[str]:
    """The keys that both set, in ways that cannot both hold."""
    own = _given(candidate, _SHARED)
    return [
        key
        for key, value in _given(select, _SHARED).items()
        if key in own
        and not (set(own[key]) <= set(value) if key == "features" else own[key] == value)
    ]


def _given(model: ModelConfig, keys: tuple[str, ...]) -> dict[str, Any]:
    fields = ModelConfig.model_fields
    return {key: value for key in keys if (value := getattr(model, key)) != fields[key].default}


def _lack(metric: str, needs: str, kind: str | None, learner: str) -> str | None:
    """Why a learner with this kind of scores cannot be judged by the metric."""
    if needs == "probabilities" and kind == "score":
        return f"{metric} needs probabilities, which {learner} lacks. Add `calibrate: sigmoid`."
    if needs != "labels" and kind is None:
        return f"{metric} needs {needs}, which {learner} lacks. Use another metric."
    return None


def _metric_reasons(model: ModelConfig, rows: Rows, metrics: Metrics) -> Iterator[str]:
    for key, name in metrics_used(model).items():
        try:
            suits = name in metrics
        except InputError as error:  # it lacks a setting
            yield f"{error} (`{key}`)"
            continue
        if not suits and (known := find_metric(name)) and rows.task in known.tasks:
            yield f"The metric {name} (`{key}`) is for two classes."
        elif not suits:
            yield f"The metric {name} (`{key}`) does not suit {rows.task}."
        elif key == "threshold.metric" and not metrics[name].judges_classes:
            yield f"No threshold changes {name}. Use a metric such as f1 (`{key}`)."
        elif (
            key == "steps.wrapper.metric"
            and metrics[name].columns
            and _resamples_first(model, rows)
        ):
            yield f"{name} needs columns, which resampled rows lack. Put `wrapper` first."


def _resamples_first(model: ModelConfig, rows: Rows) -> bool:
    before = takewhile(lambda step: step[0] != "wrapper", model.named_steps)
    steps = (new_step(name, params, rows.task, 0) for name, params in before if name not in STEPS)
    return any(hasattr(step, "fit_resample") for step in steps)


def _learner_reasons(
    model: ModelConfig, rows: Rows, metrics: Metrics, primary: str | None
) -> Iterator[str]:
    task, classes = rows.task, rows.classes or ()
    for fault, _ in learner_faults(model, task):
        yield f"For {task}: {fault}"
    learner = new_learner(model, task, 0)
    if not is_builtin(model) and (other := _task_of(learner)) not in (None, task):
        yield f"{model.learner} is for {other}, and this is {task}."
    if not rows.has_classes:
        return
    tuned = [value for _, name, value in tuned_values(model) if name == "class_weight"]
    for weights in [model.params.get("class_weight"), *tuned]:
        for name in weights if isinstance(weights, Mapping) else ():
            if class_name(name, classes) is None:
                yield f"`class_weight` names no class {name!r}. {suggest(str(name), classes)}"
    kind = score_kind_of(learner)
    if kind is None and (model.calibrate or model.threshold is not None):
        yield f"`calibrate` and `threshold` need scores, and {model.learner} only predicts labels."
    if kind == "score" and isinstance(model.threshold, float) and not model.calibrate:
        yield (
            f"A fixed `threshold` needs probabilities, which {model.learner} lacks. "
            "Add `calibrate: sigmoid`, or tune the threshold."
        )
    for key, metric in metrics_used(model, primary).items():
        is_calibrated = model.calibrate and key == "tune.metric"
        needs = "labels" if key == "threshold.metric" else metrics[metric].needs
        if reason := _lack(metric, needs, "prob" if is_calibrated else kind, model.learner):
            yield reason


def _task_of(learner: Any) -> str | None:
    try:
        if is_classifier(learner):
            return "classification"
        return "regression" if is_regressor(learner) else None
    except AttributeError:  # it has no scikit-learn tags
        return None
