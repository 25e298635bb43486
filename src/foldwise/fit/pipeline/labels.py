"""Class names in a learner's parameters, and the labels that it is trained on."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.config.model import ModelConfig
from foldwise.domain import Ints, Rows
from foldwise.fit.catalog import is_builtin
from foldwise.fit.estimators import deep_params
from foldwise.fit.pipeline.one_sided import CLASS_FACTORS, one_sided, set_parameters

_NAMING_A_CLASS = ("pos_label", "constant")
_IN_THE_CLASSES_ORDER = ("class_weights", "class_prior", "priors")


def agree_on_labels(learner: Any, model: ModelConfig, rows: Rows, present: Ints) -> NDArray:
    """The labels to train on, with class names in the learner's parameters made to match.

    They are the names themselves where a parameter that foldwise does not know holds one.
    Where a parameter refers to the positive class, that class gets the label 1.
    """
    params, names = deep_params(learner) or model.params, rows.classes or ()
    known = {
        key: value
        for key, value in params.items()
        if key.rpartition("__")[2] in ("class_weight", *_NAMING_A_CLASS)
        and hasattr(learner, "set_params")
    }
    by_name = not is_builtin(model) and any(
        holds_a_name(value, names) for key, value in params.items() if key not in known
    )
    labels = np.array(names, object)[present] if by_name else np.arange(len(present))
    needs_order = by_name or any(
        name in _IN_THE_CLASSES_ORDER for name, _ in set_parameters(params)
    )
    if rows.positive == 0 and not needs_order and any(one_sided(params)):
        labels = np.array([1, 0])
    label_of = dict(zip((names[code] for code in present), labels.tolist(), strict=True))
    for key, value in known.items():
        if isinstance(value, Mapping):
            weights = {match_class(name, names): weight for name, weight in value.items()}
            if None in weights:
                raise ValueError(f"`{key}` names a class that is not among {list(names)}.")
            learner.set_params(**{key: {label_of[n]: weights.get(n, 1.0) for n in label_of}})
        elif key.endswith(_NAMING_A_CLASS) and (name := match_class(value, names)) in label_of:
            learner.set_params(**{key: label_of[name]})
    return labels


def warn_of_another_positive(learner: Any, model: ModelConfig, rows: Rows, labels: NDArray) -> None:
    """Warn of each parameter whose positive class is not the dataset's."""
    for name in dict.fromkeys(one_sided(deep_params(learner) or model.params)):
        if rows.positive is None and name in CLASS_FACTORS:
            message = f"`{name}` is for two classes, and there are {rows.n_classes}."
            warnings.warn(f"{message} Use `class_weight`.", stacklevel=1)
        elif rows.classes and rows.positive is not None and labels.argmax() != rows.positive:
            ours, theirs = rows.classes[rows.positive], rows.classes[1 - rows.positive]
            warnings.warn(
                f"`{name}` takes {theirs!r} for the positive class, and the metrics take {ours!r}. "
                f"Code the target as 1 for {ours!r} and 0 for {theirs!r}.",
                stacklevel=1,
            )


def match_class(given: Any, names: tuple[str, ...]) -> str | None:
    """The class that a parameter means. YAML and Python spell some names as numbers or flags."""
    spellings = [str(given)]
    if isinstance(given, bool):
        spellings += [str(given).lower(), str(given).upper()]
    elif isinstance(given, int | float):
        spellings += [f"{given:g}", str(float(given))]
    return next((name for name in spellings if name in names), None)


def holds_a_name(value: Any, names: tuple[str, ...]) -> bool:
    items = value if isinstance(value, Mapping | list | tuple | set) else [value]
    return any(isinstance(item, str) and item in names for item in items)


def with_class_names(params: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any] | None:
    """A step's parameters with classes spelled as in `names`, or None if they name no class."""
    spelled = dict(params)
    for key, value in params.items():
        if isinstance(value, Mapping) and all(match_class(name, names) for name in value):
            spelled[key] = {match_class(name, names): item for name, item in value.items()}
    return spelled if any(holds_a_name(value, names) for value in spelled.values()) else None
