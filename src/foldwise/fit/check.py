"""Finding the faults in a model's config, with no data."""

import warnings
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from inspect import Parameter
from typing import Any

from foldwise.config.metrics import metric_names
from foldwise.config.model import ModelConfig
from foldwise.config.tune import Range
from foldwise.errors import InputError, suggest
from foldwise.fit.catalog import LEARNERS, STEPS, Entry, learner_entry, metrics_used, step_entry
from foldwise.fit.estimators import (
    deep_params,
    is_builtin,
    load_class,
    new_learner,
    new_step,
    signature_of,
)
from foldwise.fit.tuning.spaces import tuning_faults
from foldwise.score import check_metrics, find_metric

SET_BY_FOLDWISE = ("features", "task")
WRAPPER_PARAMS = ("k", "folds", "metric")
_SELECT_PARAMS = ("models", "folds", "metric")
_MOST_VALUES_CHECKED = 50


def check_model(name: str, model: ModelConfig, specs: Any = ()) -> None:
    """Raise `InputError` with every fault that shows without data. `specs` is `Config.metrics`."""
    if model.predictions:
        return
    if faults := list(dict.fromkeys(_faults(model, f"models.{name}", specs))):
        raise InputError(*faults)


def tuned_values(model: ModelConfig) -> Iterator[tuple[str, str, Any]]:
    """Each value in the search, or each end of a range, by step ("" for the learner) and name."""
    for key, values in (model.tune.space if model.tune else {}).items():
        step, _, name = key.rpartition(".")
        if isinstance(values, Range):
            values = [int(end) if values.integer else end for end in (values.low, values.high)]
        for value in values[:_MOST_VALUES_CHECKED]:
            yield step, name, value


def learner_faults(model: ModelConfig, task: str) -> Iterator[tuple[str, str]]:
    """What is wrong with the learner's parameters for this task, each with its config key."""
    tuned = [(name, value) for step, name, value in tuned_values(model) if not step]
    for key, given in (("params", list(model.params.items())), ("tune", tuned)):
        accepted = _accepted(model, task)
        for name, value in given:
            if accepted is not None and name not in accepted:
                yield f"{model.learner} has no parameter {name!r}. {suggest(name, accepted)}", key
                continue
            if (name, value) == ("decision_function_shape", "ovo"):
                yield "`decision_function_shape: ovo` gives no score per class. Leave it out.", key
            others = {n: v for n, v in model.params.items() if accepted is None or n in accepted}
            params = {name: value} if is_builtin(model) else others | {name: value}
            learner = new_learner(model.model_copy(update={"params": params}), task, 0)
            yield from ((fault, key) for fault in _value_faults(learner, name))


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
        known = None if metric in metric_names(specs) else find_metric(metric)
        if place == "threshold.metric" and known and not known.judges_classes:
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
    accepted = _parameters(entry, task)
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
        yield from _value_faults(alone, param)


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


def _accepted(model: ModelConfig, task: str) -> list[str] | None:
    """The learner's parameter names, or None where it takes any."""
    if model.pickle:
        return list(deep_params(new_learner(model.model_copy(update={"params": {}}), task, 0)))
    names = _parameters(learner_entry(model), task)
    if names is None or is_builtin(model):
        return names
    given = [*model.params, *(name for _, name, _ in tuned_values(model))]
    return names + [name for name in given if "__" in name]  # `set_params` judges these


def _parameters(entry: Entry, task: str) -> list[str] | None:
    if entry.library:
        return load_class(entry.paths[task]).parameter_names(task)
    signature = signature_of(entry.paths[task])
    if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in signature.values()):
        return None
    is_ours = entry.paths[task].startswith("foldwise.")
    return [name for name in signature if not (is_ours and name in SET_BY_FOLDWISE)]


def _value_faults(estimator: Any, name: str) -> Iterator[str]:
    """scikit-learn's estimators and ours check their parameters before they look at the data."""
    if type(estimator).__module__.startswith(("sklearn.", "foldwise.")):
        try:
            with warnings.catch_warnings(action="ignore"):
                estimator.fit(None, None)
        except Exception as error:
            if str(error).startswith((f"The {name!r} parameter", f"`{name}` is")):
                yield str(error)


def _told(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".rstrip(".") + "."
