"""The columns that users' metrics ask for, as arrays of `Rows.roles`."""

from collections.abc import Mapping

import pandas as pd
from numpy.typing import NDArray

from foldwise.frames import STR
from foldwise.read.cells.column_types import kind_of
from foldwise.read.schema import SourceColumn
from foldwise.roles import metric_array


def metric_arrays(frame: pd.DataFrame, columns: Mapping[str, SourceColumn]) -> dict[str, NDArray]:
    """The arrays of `columns`, which goes by the names that the metrics use."""
    return {metric_array(name): _values(frame[column.name]) for name, column in columns.items()}


def _values(column: pd.Series) -> NDArray:
    if kind_of(column) != "label":
        return column.to_numpy()
    text = column.astype(STR)
    if not text.hasnans and (words := text.str.lower()).isin(["false", "true"]).all():
        return (words == "true").to_numpy(bool)
    return text.to_numpy(object, na_value="").astype(str)
