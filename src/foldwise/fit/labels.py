"""Class names in a learner's parameters, and the labels that it is trained on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.config.model import ModelConfig
from foldwise.domain import Ints
from foldwise.fit.estimators import deep_params, is_builtin

_NAMING_A_CLASS = ("pos_label", "constant")


def agree_on_labels(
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
        holds_a_name(value, names) for key, value in params.items() if key not in known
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


def holds_a_name(value: Any, names: tuple[str, ...]) -> bool:
    items = value if isinstance(value, Mapping | list | tuple | set) else [value]
    return any(isinstance(item, str) and item in names for item in items)


def with_class_names(params: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any] | None:
    """A step's parameters with classes spelled as in `names`, or None if they name no class."""
    spelled = dict(params)
    for key, value in params.items():
        if isinstance(value, Mapping) and all(class_name(name, names) for name in value):
            spelled[key] = {class_name(name, names): item for name, item in value.items()}
    return spelled if any(holds_a_name(value, names) for value in spelled.values()) else None
