"""Finding the faults in a model's config, with no data."""

from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from typing import Any

from foldwise.config.metrics import metric_names
from foldwise.config.model import ModelConfig
from foldwise.errors import InputError, suggest
from foldwise.fit.catalog import LEARNERS, STEPS, Entry, learner_entry, metrics_used, step_entry
from foldwise.fit.estimators import (
    is_builtin,
    load_class,
    new_learner,
    new_step,
)
from foldwise.fit.parameters import learner_faults, parameter_names_of, tuned_values, value_faults
from foldwise.fit.suitability import clashes
from foldwise.fit.tuning.spaces import tuning_faults
from foldwise.score import check_metrics, find_metric

WRAPPER_PARAMS = ("k", "folds", "metric")
_SELECT_PARAMS = ("models", "folds", "metric")
_CATBOOST_CLONE = (
    "scikit-learn cannot clone a CatBoost model that has a list or a dict among its parameters, "
    "such as `cat_features`. Give a tuple, or use `learner: catboost`, which finds the categories "
    "itself."
)


def check_model(name: str, model: ModelConfig, specs: Any = ()) -> None:
    """Raise `InputError` with every fault that shows without data. `specs` is `Config.metrics`."""
    if model.predictions:
        return
    if faults := list(dict.fromkeys(_faults(model, f"models.{name}", specs))):
        raise InputError(*faults)


def _faults(model: ModelConfig, key: str, specs: Any) -> Iterator[str]:
    if model.candidates:
        yield from _select_faults(model, key, specs)
    else:
        yield from _learner_faults(model, key)
    for name, params in model.named_steps:
        yield from _step_faults(name, params, f"{key}.steps")
    steps = [name for name, _ in model.named_steps]
    for step, name, value in tuned_values(model):
        if step and steps.count(step) > 1:
            yield f"The step {step!r} is used twice, so it cannot be tuned. ({key}.tune)"
        elif step in steps:
            params = dict(model.named_steps)[step] | {name: value}
            known = set(_step_faults(step, dict(model.named_steps)[step], f"{key}.tune"))
            yield from (f for f in _step_faults(step, params, f"{key}.tune") if f not in known)
        elif step:
            yield f"The model has no step {step!r}. {suggest(step, steps)} ({key}.tune)"
    yield from (f"{fault} ({key}.tune)" for fault in tuning_faults(model))
    for place, metric in metrics_used(model).items():
        try:
            check_metrics(specs, [metric])
        except InputError as error:
            yield from (f"{problem} ({key}.{place})" for problem in error.problems)
        entry = None if metric in metric_names(specs) else find_metric(metric)
        if place == "threshold.metric" and entry and not entry.judges_classes:
            yield f"No threshold changes {metric}. Use a metric such as f1. ({key}.{place})"


def _select_faults(model: ModelConfig, key: str, specs: Any) -> Iterator[str]:
    yield from _search_faults("select", model.params, _SELECT_PARAMS, f"{key}.params")
    if model.tune:
        yield f"`select` cannot be tuned. Tune the models that it picks among. ({key}.tune)"
    for name, candidate in model.candidates.items():
        if candidate.predictions:
            yield f"{name} is a file of predictions, and cannot be fitted. ({key}.params.models)"
            continue
        yield from _faults(candidate, f"{key}.params.models.{name}", specs)
        for setting in clashes(model, candidate):
            own, shared = getattr(candidate, setting), getattr(model, setting)
            yield (
                f"{name} has `{setting}: {own}`, and `select` gives all its models {shared}. "
                f"Set it in one place, or leave {name} out. ({key}.{setting})"
            )
        if candidate.environment not in (None, model.environment):
            yield (
                f"{name} has its own `environment`, and `select` fits all its models in one. "
                f"Give `select` the same, or leave {name} out. ({key}.params.models)"
            )


def _search_faults(
    owner: str, params: Mapping[str, Any], accepted: tuple[str, ...], key: str
) -> Iterator[str]:
    for name, value in params.items():
        least = {"folds": 2, "k": 1}.get(name)
        if name not in accepted:
            yield f"{owner} has no parameter {name!r}. {suggest(name, accepted)} ({key})"
        elif least and not (type(value) is int and value >= least):
            yield f"`{name}` is {value!r}. Give a whole number of {least} or more. ({key})"


def _learner_faults(model: ModelConfig, key: str) -> Iterator[str]:
    entry = learner_entry(model)
    if (library := entry.library) and not find_spec(library):
        yield f"{library} is not installed. Install it: pip install {library} ({key}.learner)"
        return
    if model.pickle is None and (fault := _import_fault(model.learner, LEARNERS, "learner")):
        yield f"{fault} ({key}.learner)"
        return
    tasks = [model.task] if model.task in entry.tasks else entry.tasks
    try:
        by_task = [list(learner_faults(model, str(task))) for task in tasks]
        # A fault for one task alone makes the model unsuited to that task.
        if all(by_task):
            yield from (f"{fault} ({key}.{place})" for fault, place in min(by_task, key=len))
        elif not is_builtin(model):
            learner = new_learner(model, str(tasks[0]), 0)
            if not (hasattr(learner, "fit") and hasattr(learner, "predict")):
                yield f"{model.learner} needs `fit` and `predict` methods. ({key}.learner)"
    except Exception as error:  # a user's constructor may raise anything
        if isinstance(error, RuntimeError) and "Cannot clone object CatBoost" in str(error):
            yield f"{_CATBOOST_CLONE} ({key})"
        else:
            yield f"{model.learner} cannot be made: {_told(error)} ({key}.params)"


def _step_faults(name: str, params: Mapping[str, Any], key: str) -> Iterator[str]:
    if fault := _import_fault(name, STEPS, "step"):
        yield f"{fault} ({key})"
        return
    if name == "wrapper":
        yield from _search_faults(name, params, WRAPPER_PARAMS, key)
        return
    try:
        yield from (f"{fault} ({key})" for fault in _made_step_faults(name, params))
    except Exception as error:
        yield f"{name} cannot be made: {_told(error)} ({key})"


def _made_step_faults(name: str, params: Mapping[str, Any]) -> Iterator[str]:
    entry = step_entry(name)
    task = entry.tasks[0]
    accepted = parameter_names_of(entry, task)
    unknown = [p for p in params if accepted is not None and p.split("__")[0] not in accepted]
    for param in unknown:
        yield f"{name} has no parameter {param!r}. {suggest(param, accepted or ())}"
    known = {param: value for param, value in params.items() if param not in unknown}
    step = new_step(name, known, task, 0)
    if not (hasattr(step, "fit_resample") or (hasattr(step, "fit") and hasattr(step, "transform"))):
        yield f"{name} is not a step: it needs `fit` and `transform`, or `fit_resample`."
        return
    for param, value in known.items():
        alone = new_step(name, {param: value}, task, 0) if name in STEPS else step
        yield from value_faults(alone, param)


def _import_fault(name: str, table: Mapping[str, Entry], what: str) -> str | None:
    if name in table:
        return None
    if "." not in name:
        return f"There is no {what} {name!r}. {suggest(name, table)}"
    try:
        found = load_class(name)
    except (Exception, SystemExit) as error:  # importing runs the user's code
        return (
            f"{name} cannot be imported: {_told(error)} "
            "Install its package, or put its module beside the config."
        )
    return None if callable(found) else f"{name} is not a class. Give the import path of a class."


def _told(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".rstrip(".") + "."
