"""DataFrames for the learners and steps that work on the user's own columns."""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.domain import Feature, Floats
from foldwise.fit.estimators import deep_params, first_step
from foldwise.fit.inputs import Inputs
from foldwise.fit.pipeline.labels import holds_a_name
from foldwise.fit.transforms import NamedColumns

_READING_COLUMNS = {
    *("ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"),
    *("SMOTEN", "SMOTENC"),
}
_READING_DOCUMENTS = {"CountVectorizer", "HashingVectorizer"}


def reads_columns(estimator: Any, inputs: Inputs) -> bool:
    """Whether the estimator picks columns or encodes categories itself."""
    parts = [estimator, *deep_params(estimator).values()]
    names = (*(feature.name for feature in inputs.features), *inputs.text)
    return any(
        _is_among(part, _READING_COLUMNS)
        or (isinstance(part, list) and holds_a_name(part, names))
        or (isinstance(part, str) and part in inputs.text)
        for part in parts
    )


def reads_documents(estimator: Any) -> bool:
    """Whether the estimator starts with a vectorizer, which takes a list of texts."""
    first = first_step(getattr(estimator, "estimator", estimator))
    branches = [first_step(part) for _, part in getattr(first, "transformer_list", ())]
    return all(_is_among(part, _READING_DOCUMENTS) for part in branches or [first])


def frame_maker(estimator: Any, inputs: Inputs) -> NamedColumns:
    """Labels get the dtype that the estimator's selectors look for; with no estimator, category."""
    text = tuple(inputs.text)
    if estimator is None:
        return NamedColumns(inputs.features, "category", "category", text)
    parts = [estimator, *deep_params(estimator).values()]
    selectors = [columns for part in parts for *_, columns in getattr(part, "transformers", ())]
    asked = str(
        [getattr(s, key, None) for s in selectors for key in ("dtype_include", "dtype_exclude")]
    )
    text_dtype = "object" if "object" in asked or "'O'" in asked else "str"
    wants_text = (text_dtype == "object" or "str" in asked) and "categor" not in asked.lower()
    return NamedColumns(inputs.features, text_dtype if wants_text else "category", text_dtype, text)


def encoded_again(frame: Any, features: tuple[Feature, ...], step: str) -> Floats:
    """The matrix of the rows that a resampler returned."""
    frame = pd.DataFrame(frame)
    X = np.empty((len(frame), len(features)))
    for position, (feature, (_, column)) in enumerate(zip(features, frame.items(), strict=True)):
        if feature.levels is None:
            X[:, position] = column.to_numpy(dtype=np.float64)
            continue
        code_of: dict[Any, int] = {
            level.lower() == "true" if feature.dtype == "bool" else level: code
            for code, level in enumerate(feature.levels)
        }
        X[:, position] = [code_of.get(value, np.nan) for value in column.tolist()]
        if (np.isnan(X[:, position]) & column.notna().to_numpy()).any():
            raise ValueError(
                f"The step {step} made values that are not levels of {feature.name!r}. "
                "Name that column among its categorical features."
            )
    return X


def _is_among(part: Any, class_names: set[str]) -> bool:
    return any(kind.__name__ in class_names for kind in type(part).__mro__)
