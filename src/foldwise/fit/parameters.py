"""The faults in the names and values of a learner's or a step's parameters."""

import warnings
from collections.abc import Iterator
from inspect import Parameter
from typing import Any

from foldwise.config.model import ModelConfig
from foldwise.config.tune import Range
from foldwise.errors import suggest
from foldwise.fit.catalog import Entry, learner_entry
from foldwise.fit.estimators import (
    deep_params,
    is_builtin,
    load_class,
    new_learner,
    signature_of,
)

SET_BY_FOLDWISE = ("features", "task")
_MOST_VALUES_CHECKED = 50


def tuned_values(model: ModelConfig) -> Iterator[tuple[str, str, Any]]:
    """Each value in the search, or each end of a range, by step ("" for the learner) and name."""
    for key, values in (model.tune.space if model.tune else {}).items():
        step, _, name = key.rpartition(".")
        if isinstance(values, Range):
            values = [int(end) if values.integer else end for end in (values.low, values.high)]
        for value in values[:_MOST_VALUES_CHECKED]:
            yield step, name, value


def values_of(model: ModelConfig, parameter: str) -> list[Any]:
    """Those that the search tries for the learner's parameter, or else its one value."""
    tried = [value for step, name, value in tuned_values(model) if (step, name) == ("", parameter)]
    return tried or [model.params.get(parameter)]


def learner_faults(model: ModelConfig, task: str) -> Iterator[tuple[str, str]]:
    """What is wrong with the learner's parameters for this task, each with its config key."""
    is_dart = model.learner == "lightgbm" and "dart" in values_of(model, "boosting_type")
    if is_dart and any(values_of(model, "early_stopping_rounds")):
        fault = "LightGBM cannot stop early with `boosting_type: dart`."
        yield f"{fault} Give `n_estimators` in place of `early_stopping_rounds`.", "params"
    tuned = [(name, value) for step, name, value in tuned_values(model) if not step]
    named = {*model.params, *dict(tuned)}
    for alias, name in learner_entry(model).aliases.items():
        if {alias, name} <= named:
            yield f"`{alias}` is another name for `{name}`. Use one of the two.", "params"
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
            yield from ((fault, key) for fault in value_faults(learner, name))


def _accepted(model: ModelConfig, task: str) -> list[str] | None:
    """The learner's parameter names, or None where it takes any."""
    if model.pickle:
        return list(deep_params(new_learner(model.model_copy(update={"params": {}}), task, 0)))
    names = parameter_names_of(learner_entry(model), task)
    if names is None or is_builtin(model):
        return names
    given = [*model.params, *(name for _, name, _ in tuned_values(model))]
    return names + [name for name in given if "__" in name]  # `set_params` judges these


def parameter_names_of(entry: Entry, task: str) -> list[str] | None:
    if entry.library:
        return load_class(entry.paths[task]).parameter_names(task)
    signature = signature_of(entry.paths[task])
    if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in signature.values()):
        return None
    is_ours = entry.paths[task].startswith("foldwise.")
    return [name for name in signature if not (is_ours and name in SET_BY_FOLDWISE)]


def value_faults(estimator: Any, name: str) -> Iterator[str]:
    """scikit-learn's estimators and ours check their parameters before they look at the data."""
    if type(estimator).__module__.startswith(("sklearn.", "foldwise.")):
        try:
            with warnings.catch_warnings(action="ignore"):
                estimator.fit(None, None)
        except Exception as error:
            if str(error).startswith((f"The {name!r} parameter", f"`{name}` is")):
                yield str(error)
