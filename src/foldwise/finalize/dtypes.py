"""Giving new data the dtypes of the frame that an estimator object was trained on."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from foldwise.errors import InputError
from foldwise.finalize.card import ColumnType
from foldwise.given import class_name

PLAIN_VALUES = ("string", "integer", "floating", "boolean")  # which a card can hold


def types_of(frame: pd.DataFrame) -> dict[str, ColumnType]:
    """Of the columns that a file would not bring back as they were."""
    found = {}
    for name, column in frame.items():
        dtype = column.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            if infer_dtype(dtype.categories) in PLAIN_VALUES:
                levels = dtype.categories.tolist()
                found[name] = ColumnType(dtype="category", levels=levels, ordered=dtype.ordered)
        elif infer_dtype(column) in ("string", "boolean"):
            levels = [False, True] if infer_dtype(column) == "boolean" else None
            found[name] = ColumnType(dtype=str(dtype), levels=levels)
        elif dtype.kind in "iufM" and dtype != "float64":
            found[name] = ColumnType(dtype=str(dtype))
    return {str(name): kind for name, kind in found.items()}


def is_read_as_text(kind: ColumnType) -> bool:
    """So that a code such as 01 is not taken for a number."""
    return kind.levels is not None or kind.dtype.startswith(("object", "str", "large_str"))


def typed_like(frame: pd.DataFrame, types: Mapping[str, ColumnType], is_file: bool) -> pd.DataFrame:
    """A frame keeps the dtypes that the user gave it, except where training had categories."""
    frame = frame.copy(deep=False)
    for name, column in list(frame.items()):
        kind = types.get(str(name))
        if kind and (is_file or (kind.dtype == "category" and column.dtype != "category")):
            try:
                frame[name] = _typed(column, kind)
            except (ValueError, TypeError) as error:
                raise InputError(
                    f"{name!r} was of the type {kind.dtype} in training, and cannot be now: "
                    f"{error}. Correct its values."
                ) from error
    return frame


def _typed(column: pd.Series, kind: ColumnType) -> Any:
    if kind.levels is not None:
        spelled = {s: level for level in kind.levels for s in _spellings(level)}
        column = column.astype(object).map(lambda v: spelled.get(class_name(v), v), "ignore")
    if kind.dtype == "category":
        unseen = [value for value in column.dropna().unique() if value not in spelled.values()]
        return pd.Categorical(column, [*(kind.levels or ()), *unseen], kind.ordered)
    if kind.levels is not None and not column.dropna().isin(kind.levels).all():
        raise ValueError("it holds more than True and False")
    dtype = pd.api.types.pandas_dtype(kind.dtype)
    if isinstance(dtype, pd.DatetimeTZDtype):  # a file's times are read without their zone
        return pd.to_datetime(column).dt.tz_localize(dtype.tz)
    loses_values = dtype.kind in "iub" and (column.hasnans or (column.astype(float) % 1).any())
    return column.astype(float if loses_values else dtype)


def _spellings(level: Any) -> set[str]:
    if isinstance(level, bool):
        return {str(level), str(level).lower(), str(level).upper(), str(int(level))}
    return {level} if isinstance(level, str) else {class_name(level), str(float(level))}
