"""Fitting a model's steps and learner once, with the parameters as they stand."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.config.model import ModelConfig
from foldwise.domain import Ints
from foldwise.fit.catalog import learner_entry
from foldwise.fit.estimators import (
    deep_params,
    imputes,
    is_builtin,
    new_learner,
    score_kind_of,
    seed_globals,
)
from foldwise.fit.fitted import FittedModel, NamedColumns
from foldwise.fit.training import FitContext, StepState, TrainingSet
from foldwise.learners.inputs import NativeMixin

_NAMING_A_CLASS = ("pos_label", "constant")
_READING_COLUMNS = {"ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"}


def fit_plain(model: ModelConfig, setting: FitContext, sample: TrainingSet) -> FittedModel:
    learner = new_learner(model, setting.task, setting.seed)
    training = StepState.of(sample)
    if model.steps and (setting.classes is None or np.ptp(training.target) > 0):
        from foldwise.fit.stepping import apply_steps

        apply_steps(model, setting, training)
    fitted = FittedModel(training.transforms, learner, choices=training.choices)
    if training.is_encoded:
        fitted.input_names = [feature.name for feature in training.features]
    y = training.target
    if setting.classes is not None:
        fitted.score_kind = fitted.learner_kind = score_kind_of(learner)
        fitted.argmax_margin = learner_entry(model).argmax_margin
        # Some libraries insist on the labels 0, 1, ... with none left out.
        is_present = np.bincount(y) > 0
        fitted.classes, y = np.flatnonzero(is_present), (is_present.cumsum() - 1)[y]
        fitted.labels = np.arange(len(fitted.classes))
        if len(fitted.classes) == 1:
            fitted.learner = None
            return fitted
        if not is_builtin(model) or model.params:
            fitted.labels = _agree_on_labels(learner, model, setting.classes, fitted.classes)
            y = fitted.labels[y]
    X = _learner_input(model, learner, training)
    del training
    _fit_learner(model, learner, X, y, setting.seed)
    return fitted


def _fit_learner(model: ModelConfig, learner: Any, X: Any, y: NDArray, seed: int) -> None:
    if not is_builtin(model):
        seed_globals(seed)
        learner.fit(X, y)
    elif model.learner == "forest" and "n_jobs" not in model.params:
        # Threads grow the same trees, but would add up their votes in any order.
        learner.n_jobs = model.resources.threads
        learner.fit(X, y)
        learner.n_jobs = None
    else:
        learner.fit(X, y)


def _learner_input(model: ModelConfig, learner: Any, training: StepState) -> Any:
    entry = learner_entry(model)
    if entry.takes == "nothing":
        return np.broadcast_to(0.0, (len(training.rows), len(training.features)))
    if entry.takes == "columns" or (isinstance(learner, NativeMixin) and not is_builtin(model)):
        if not entry.readable:  # rules and trees keep the user's units, and ignore scale anyway
            training.scale()
        learner.features = training.features
        return training.columns()
    if not is_builtin(model) and (frame := _frame_for(learner, training)):
        training.scale()
        training.transforms.append(frame)
        return frame.transform(training.columns())
    return training.numbers(entry.takes == "scaled", keep_missing=imputes(learner))


def _frame_for(estimator: Any, training: StepState) -> NamedColumns | None:
    """A DataFrame's maker, if the estimator picks columns or encodes categories itself."""
    parts = [estimator, *deep_params(estimator).values()]
    names = tuple(feature.name for feature in training.features)
    encodes = any(k.__name__ in _READING_COLUMNS for part in parts for k in type(part).__mro__)
    if not encodes and not any(isinstance(p, list) and _holds_a_name(p, names) for p in parts):
        return None
    selectors = [columns for part in parts for *_, columns in getattr(part, "transformers", ())]
    asked = str(
        [getattr(s, key, None) for s in selectors for key in ("dtype_include", "dtype_exclude")]
    )
    text_dtype = "object" if "object" in asked or "'O'" in asked else "str"
    wants_text = (text_dtype == "object" or "str" in asked) and "categor" not in asked.lower()
    return NamedColumns(training.features, text_dtype if wants_text else "category", text_dtype)


def _agree_on_labels(
    learner: Any, model: ModelConfig, names: tuple[str, ...], present: Ints
) -> NDArray:
    """The labels to train on, with class names in the learner's parameters made to match.

    They are the names themselves where a parameter that foldwise does not know holds one.
    """
    params = deep_params(learner) or model.params
    known = {
        key: value
        for key, value in params.items()
        if key.rpartition("__")[2] in ("class_weight", *_NAMING_A_CLASS)
        and hasattr(learner, "set_params")
    }
    by_name = not is_builtin(model) and any(
        _holds_a_name(value, names) for key, value in params.items() if key not in known
    )
    labels = np.array(names, object)[present] if by_name else np.arange(len(present))
    label_of = dict(zip((names[code] for code in present), labels.tolist(), strict=True))
    for key, value in known.items():
        if isinstance(value, Mapping):
            weights = {class_name(name, names): weight for name, weight in value.items()}
            if None in weights:
                raise ValueError(f"`{key}` names a class that is not among {list(names)}.")
            learner.set_params(**{key: {label_of[n]: weights.get(n, 1.0) for n in label_of}})
        elif key.endswith(_NAMING_A_CLASS) and (name := class_name(value, names)) in label_of:
            learner.set_params(**{key: label_of[name]})
    return labels


def class_name(given: Any, names: tuple[str, ...]) -> str | None:
    """The class that a parameter means. YAML and Python spell some names as numbers or flags."""
    spellings = [str(given)]
    if isinstance(given, bool):
        spellings += [str(given).lower(), str(given).upper()]
    elif isinstance(given, int | float):
        spellings += [f"{given:g}", str(float(given))]
    return next((name for name in spellings if name in names), None)


def _holds_a_name(value: Any, names: tuple[str, ...]) -> bool:
    items = value if isinstance(value, Mapping | list | tuple | set) else [value]
    return any(isinstance(item, str) and item in names for item in items)
