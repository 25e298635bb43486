"""The table of input forms: the ways in which a learner can be given its rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.config.model import ModelConfig
from foldwise.domain import Feature
from foldwise.fit.catalog import Entry, learner_entry
from foldwise.fit.estimators import deep_params, imputes, is_builtin
from foldwise.fit.fitted import NamedColumns
from foldwise.fit.labels import holds_a_name
from foldwise.fit.step_state import StepState
from foldwise.learners.inputs import NativeMixin

_READING_COLUMNS = {"ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"}


def _none(state: StepState, entry: Entry, learner: Any) -> Any:
    return np.broadcast_to(0.0, (len(state.data.inputs), len(state.features)))


def _native(state: StepState, entry: Entry, learner: Any) -> Any:
    if not entry.readable:  # rules and trees keep the user's units, and ignore scale anyway
        state.scale()
    return state.data.inputs.matrix()


def _matrix(state: StepState, entry: Entry, learner: Any) -> Any:
    return state.numbers(entry.takes == "scaled", keep_missing=imputes(learner))


def _frame(state: StepState, entry: Entry, learner: Any) -> Any:
    state.scale()
    state.transforms.append(frame := NamedColumns(state.features, *_label_dtypes(learner)))
    return frame.transform(state.data.inputs.matrix())


# Each makes the learner's training input, and adds to the state's transforms what new rows need.
FORMS: dict[str, Callable[[StepState, Entry, Any], Any]] = {
    "none": _none,
    "native": _native,
    "matrix": _matrix,
    "frame": _frame,
}


def auto_form(model: ModelConfig, learner: Any, features: tuple[Feature, ...]) -> str:
    """The catalog's form for a built-in learner, and a guess for any other."""
    if is_builtin(model):
        return {"nothing": "none", "columns": "native"}.get(learner_entry(model).takes, "matrix")
    if isinstance(learner, NativeMixin):
        return "native"
    return "frame" if _reads_columns(learner, features) else "matrix"


def _reads_columns(estimator: Any, features: tuple[Feature, ...]) -> bool:
    """Whether the estimator picks columns or encodes categories itself."""
    parts = [estimator, *deep_params(estimator).values()]
    names = tuple(feature.name for feature in features)
    encodes = any(k.__name__ in _READING_COLUMNS for part in parts for k in type(part).__mro__)
    return encodes or any(isinstance(p, list) and holds_a_name(p, names) for p in parts)


def _label_dtypes(estimator: Any) -> tuple[str, str]:
    """The dtypes that the estimator's column selectors find: of labels, and of stored text."""
    parts = [estimator, *deep_params(estimator).values()]
    selectors = [columns for part in parts for *_, columns in getattr(part, "transformers", ())]
    asked = str(
        [getattr(s, key, None) for s in selectors for key in ("dtype_include", "dtype_exclude")]
    )
    text_dtype = "object" if "object" in asked or "'O'" in asked else "str"
    wants_text = (text_dtype == "object" or "str" in asked) and "categor" not in asked.lower()
    return text_dtype if wants_text else "category", text_dtype
