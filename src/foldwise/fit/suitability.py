"""Whether a model suits a dataset's task."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.base import is_classifier, is_regressor

from foldwise.config.model import ModelConfig
from foldwise.domain import Rows
from foldwise.errors import suggest
from foldwise.fit.catalog import learner_entry, step_entry
from foldwise.fit.check import learner_faults, metrics_used, tuned_values
from foldwise.fit.estimators import is_builtin, new_learner, score_kind_of
from foldwise.fit.labels import class_name


def unsuited(model: ModelConfig, rows: Rows) -> str | None:
    """Why a model that passed `check_model` cannot be used on these rows, or None."""
    return next(reasons_against(model, rows), None)


def reasons_against(model: ModelConfig, rows: Rows) -> Iterator[str]:
    task = rows.task
    if model.task not in (None, task):
        yield f"The model is set to `task: {model.task}`, and this is {task}."
    steps = [(name, step_entry(name)) for name, _ in model.named_steps]
    for name, entry in [(model.learner, learner_entry(model)), *steps]:
        if task not in entry.tasks:
            yield f"{name} is for {entry.tasks[0]}, and this is {task}."
    if model.calibrate and not rows.has_classes:
        yield f"`calibrate` is for classification, and this is {task}."
    if model.threshold is not None and rows.n_classes != 2:
        found = f"there are {rows.n_classes}" if rows.has_classes else f"this is {task}"
        yield f"`threshold` is for two classes, and {found}."
    yield from _metric_reasons(model, rows)
    if not model.candidates:
        yield from _learner_reasons(model, rows)
        return
    reasons = {n: next(reasons_against(m, rows), None) for n, m in variants(model).items()}
    if all(reasons.values()):
        yield "No model to select from suits. " + " ".join(f"{n}: {r}" for n, r in reasons.items())


def variants(model: ModelConfig) -> dict[str, ModelConfig]:
    """The models of a `select`, each with the steps, calibration and threshold given for all."""
    return {
        name: candidate.model_copy(
            update={
                "steps": model.steps + candidate.steps,
                "calibrate": model.calibrate or candidate.calibrate,
                "threshold": candidate.threshold if model.threshold is None else model.threshold,
                "resources": model.resources,
            }
        )
        for name, candidate in model.candidates.items()
    }


def _lack(metric: str, kind: str | None, learner: str) -> str | None:
    """Why a learner with this kind of scores cannot be judged by the metric."""
    from foldwise.score import METRICS

    needs = METRICS[metric].needs
    if needs == "probabilities" and kind == "score":
        return f"{metric} needs probabilities, which {learner} lacks. Add `calibrate: sigmoid`."
    if needs != "labels" and kind is None:
        return f"{metric} needs {needs}, which {learner} lacks. Use another metric."
    return None


def _metric_reasons(model: ModelConfig, rows: Rows) -> Iterator[str]:
    if used := metrics_used(model):
        from foldwise.score import METRICS

        for key, metric in used.items():
            if rows.task not in METRICS[metric].tasks:
                yield f"The metric {metric} (`{key}`) does not suit {rows.task}."
            elif METRICS[metric].two_classes_only and rows.n_classes != 2:
                yield f"The metric {metric} (`{key}`) is for two classes."


def _learner_reasons(model: ModelConfig, rows: Rows) -> Iterator[str]:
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
    for key, metric in metrics_used(model).items():
        is_calibrated = model.calibrate and key == "tune.metric"
        if reason := _lack(metric, "prob" if is_calibrated else kind, model.learner):
            yield reason


def _task_of(learner: Any) -> str | None:
    try:
        if is_classifier(learner):
            return "classification"
        return "regression" if is_regressor(learner) else None
    except AttributeError:  # it has no scikit-learn tags
        return None
