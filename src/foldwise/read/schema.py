"""How a table's columns become the encoded matrix."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from foldwise.config.durations import as_text
from foldwise.config.forecast import Forecast
from foldwise.domain import Dtype, Feature, Floats
from foldwise.frames import STR
from foldwise.read.cells.column_types import Kind
from foldwise.read.raw import unique_names
from foldwise.read.units import ValueRange

Part = Literal["days", "year", "month", "day", "weekday", "hour"]
_DAY, _HOUR = np.timedelta64(1, "D"), np.timedelta64(1, "h")
DATE_PARTS: dict[Part, Callable[[pd.Series], pd.Series]] = {
    "days": lambda dates: (dates - np.datetime64(0, "us")) / _DAY,
    "year": lambda dates: dates.dt.year,
    "month": lambda dates: dates.dt.month,
    "day": lambda dates: dates.dt.day,
    "weekday": lambda dates: dates.dt.day_of_week,
    "hour": lambda dates: (dates - dates.dt.normalize()) / _HOUR,
}
_ROWS_AT_ONCE = 8192  # filling a C-ordered matrix by whole columns would miss the cache


class SourceColumn(BaseModel):
    """A column that gives one feature, or several if it holds dates."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str
    kind: Kind
    dtype: Dtype | None = None
    levels: tuple[str, ...] | None = None  # labels
    parts: tuple[Part, ...] = ()  # dates
    day_first: bool | None = None  # dates
    range: ValueRange | None = None  # numbers, in training

    def feature_names(self) -> list[str]:
        if self.kind == "date":
            return [f"{self.name}:{part}" for part in self.parts]
        return [f"{self.name}:hour" if self.kind == "time" else self.name]

    def encode(self, column: pd.Series) -> Iterator[NDArray]:
        if self.kind == "date":
            yield from (DATE_PARTS[part](column).to_numpy(float) for part in self.parts)
        elif self.kind == "time":
            yield column.to_numpy() / _HOUR
        elif self.kind == "label":
            known = {level: code for code, level in enumerate(self.levels or ())}
            codes = [known.get(label, -1) for label in column.array.categories.tolist()]
            yield np.array([*codes, np.nan])[column.array.codes]
        else:
            yield column.to_numpy()


class History(BaseModel):
    """How a forecast finds each row's past."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    forecast: Forecast
    target: SourceColumn
    time: tuple[SourceColumn, ...]
    series: tuple[str, ...]
    step: float  # the usual time between two rows of a series
    end: float  # the last time in training
    scales: dict[str, float]  # MASE's, by series

    @property
    def lags(self) -> dict[str, float | str]:
        """By the names of their columns."""
        return {f"{self.target.name}:lag_{as_text(lag)}": lag for lag in self.forecast.lags}

    @property
    def keys(self) -> list[str]:
        """The columns that tell one row from another."""
        return [*self.series, *(column.name for column in self.time)]


class Schema(BaseModel):
    """All that is needed to read new data as the training data was read."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    version: Literal[1] = 1
    columns: tuple[SourceColumn, ...]
    target: str
    task: str | None = None  # see `stored_task`
    further_targets: tuple[str, ...] = ()  # a column for each of the task's roles
    task_settings: dict[str, Any] = {}  # as in `Rows.settings`
    id: str | None = None
    text: tuple[str, ...] = ()  # features too, but not part of the matrix
    weight: str | None = None
    group: tuple[str, ...] = ()
    class_order: tuple[str, ...] | None = None
    metric_columns: dict[str, SourceColumn] = {}  # by the names that the metrics use
    prediction_columns: dict[str, SourceColumn] = {}  # by the names that the models use
    history: History | None = None  # its lags are among `columns`
    missing: tuple[str, ...] = ()  # this and the next two: the `read` options of that name
    not_missing: tuple[str, ...] = ()
    merge_labels: bool = True
    unnamed_columns: int | None = None  # the width of a table that had no header
    decimal_comma: bool = False

    @property
    def sources(self) -> tuple[str, ...]:
        """The column that each feature comes from."""
        return tuple(column.name for column in self.columns for _ in column.feature_names())

    @property
    def features(self) -> tuple[Feature, ...]:
        pairs = [(name, c) for c in self.columns for name in c.feature_names()]
        names = unique_names([name for name, _ in pairs])
        return tuple(
            Feature(name, c.levels, c.dtype) for name, (_, c) in zip(names, pairs, strict=True)
        )


def encode(frame: pd.DataFrame, schema: Schema) -> Floats:
    columns = [values for column in schema.columns for values in column.encode(frame[column.name])]
    X = np.empty((len(frame), len(columns)))
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        for position, values in enumerate(columns):
            X[rows, position] = values[rows]
    return X


def text_of(frame: pd.DataFrame, schema: Schema) -> dict[str, NDArray[np.object_]]:
    """The text columns, with "" where one is missing."""
    return {name: frame[name].astype(STR).to_numpy(object, na_value="") for name in schema.text}


def varying_parts(dates: pd.Series) -> tuple[Part, ...]:
    varying = (part for part, take in DATE_PARTS.items() if take(dates).nunique() > 1)
    return tuple(varying) or ("days",)
