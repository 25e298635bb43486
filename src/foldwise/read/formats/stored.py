"""Tables whose columns already have types: data frames and Arrow's columns."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype
from pyarrow import types

from foldwise.errors import KeyedError
from foldwise.frames import STR
from foldwise.read.messages import refuse_large_table
from foldwise.read.raw import TEXT, Column, RawTable, named_table

TEXT_TYPES = (pa.string(), TEXT, pa.string_view(), pa.binary(), pa.large_binary())


def read_frame(frame: pd.DataFrame, file: str) -> RawTable:
    refuse_large_table(len(frame), len(frame.columns), file)
    if frame.empty:
        raise KeyedError(f"{file} has no rows of data.")
    pairs = list(frame.items())
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            pairs.append((name, frame.index.get_level_values(level).to_series()))
    columns = [_from_series(series) for _, series in pairs]
    return named_table(file, [str(name) for name, _ in pairs], columns)


def storable(series: pd.Series) -> pd.Series:
    """The column in a type that Arrow and Parquet hold, without loss of its meaning."""
    dtype = series.dtype
    if isinstance(dtype, pd.SparseDtype):
        return storable(series.sparse.to_dense())
    if isinstance(dtype, pd.PeriodDtype):
        return series.dt.to_timestamp()
    if isinstance(dtype, pd.CategoricalDtype):
        labels = storable(dtype.categories.to_series())
        is_text = infer_dtype(labels) == "string"
        levels = pd.Index(labels, dtype=STR).unique() if is_text and dtype.ordered else None
        as_text = pd.CategoricalDtype(levels, dtype.ordered)
        return series.astype(STR).astype(as_text) if is_text else series
    if infer_dtype(series) in ("mixed", "mixed-integer", "interval", "complex"):
        return series.astype(STR)
    return series


def _from_series(series: pd.Series) -> Column:
    try:
        cells = pa.array(storable(series), from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # typed like a text file
        return Column(pa.chunked_array([pa.array(series.astype(STR), TEXT, from_pandas=True)]))
    return from_arrow(cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells]))


def from_arrow(cells: pa.ChunkedArray) -> Column:
    """Any Arrow type as one of the few that typing knows."""
    kind = cells.type
    if types.is_dictionary(kind):
        values = cells.cast(TEXT if kind.value_type in TEXT_TYPES else kind.value_type)
        order = None
        if kind.ordered and cells.num_chunks:
            levels = pa.chunked_array([cells.unify_dictionaries().chunk(0).dictionary])
            order = tuple(from_arrow(levels).text().drop_null().to_pylist())
        return Column(from_arrow(values).text(), "labels", dtype="category", order=order)
    if types.is_boolean(kind):
        return Column(pc.if_else(cells, "True", "False"), "labels", dtype="bool")
    if types.is_integer(kind):
        if kind == pa.uint64() and (pc.max(cells).as_py() or 0) >= 2**63:
            return Column(cells.cast(TEXT))
        return Column(cells.cast(pa.int64()), dtype="int64")
    if types.is_floating(kind) or types.is_null(kind):
        return Column(cells.cast(pa.float64()), dtype="float64")
    if types.is_decimal(kind):  # through text, to get the float nearest to the decimal
        return Column(cells.cast(TEXT).cast(pa.float64()))
    if types.is_timestamp(kind) or types.is_date(kind):
        return Column(cells.cast(pa.timestamp("us"), safe=False))
    if types.is_time(kind):
        cells = cells.cast(pa.time64("us"), safe=False).cast(pa.int64())
    if types.is_time(kind) or types.is_duration(kind):
        return Column(cells.cast(pa.duration("us"), safe=False))
    if kind in TEXT_TYPES:
        try:
            return Column(cells.cast(TEXT), "text", dtype="str")
        except pa.ArrowInvalid:
            pass  # bytes that are no text
    shown = [None if value is None else str(value) for value in cells.to_pylist()]
    return Column(pa.chunked_array([pa.array(shown, TEXT)]), "nested")
