"""Tables whose columns already have types: Parquet files and data frames."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pandas.api.types import infer_dtype
from pyarrow import types

from foldwise import limits
from foldwise.read.faults import Fault, refuse_large_table, refuse_over
from foldwise.read.formats.text import refuse_bomb
from foldwise.read.raw import TEXT, Column, RawTable, named_table

_TEXT_TYPES = (pa.string(), TEXT, pa.string_view(), pa.binary(), pa.large_binary())


def read_parquet(path: Path) -> RawTable:
    try:
        metadata = pq.read_metadata(path)
        _refuse_large(metadata, path)
        schema = metadata.schema.to_arrow_schema()
        # As dictionaries, a long text that is repeated can be measured before it is spelled out.
        texts = [field.name for field in schema if field.type in _TEXT_TYPES]
        in_pandas = _pandas_types(schema)
        names, columns, size = [], [], 0
        with pq.ParquetFile(path, metadata=metadata, read_dictionary=texts) as file:
            for name in dict.fromkeys(schema.names):
                if name.startswith("__index_level_"):  # pandas' row labels
                    continue
                found = file.read([name], use_threads=False)
                for position in schema.get_all_field_indices(name):
                    at = found.schema.get_field_index(name)
                    cells, found = found.column(max(at, 0)), found.remove_column(max(at, 0))
                    if len(cells) != metadata.num_rows:
                        raise pa.ArrowInvalid(f"column {name!r} has lost or gained rows")
                    cells.validate(full=True)
                    size += _text_bytes(cells)
                    refuse_over(limits.UNPACKED_BYTES, size, "bytes unpacked", path.name)
                    if types.is_dictionary(cells.type):
                        cells = cells.cast(schema.field(position).type)
                    else:
                        cells = _as_in_pandas(cells, in_pandas.get(name, ""))
                    names.append(name)
                    columns.append(_column(cells))
        for name, cells in _named_ranges(schema, metadata.num_rows):
            names.append(name)
            columns.append(Column(cells))
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise Fault(f"{path.name} is a damaged Parquet file: {cause}. Write it again.") from None
    return named_table(path.name, names, columns)


def _pandas_types(schema: pa.Schema) -> dict[str, str]:
    with suppress(ValueError, KeyError, TypeError, AttributeError):  # not as pandas writes it
        return {
            each["field_name"]: f"{each['pandas_type']} {each['numpy_type']}"
            for each in (schema.pandas_metadata or {}).get("columns", [])
        }
    return {}


def _as_in_pandas(cells: pa.ChunkedArray, noted: str) -> pa.ChunkedArray:
    """Parquet holds periods, and categories that are no text, as bare values."""
    if noted.startswith("categorical"):
        return cells.dictionary_encode()
    if period := re.search(r"period\[(.+)\]", noted):
        with suppress(ValueError, pa.ArrowException):
            ordinals = cells.cast(pa.int64()).fill_null(np.iinfo(np.int64).min).to_numpy()
            starts = pd.PeriodIndex.from_ordinals(ordinals, freq=period[1]).to_timestamp()
            return pa.chunked_array([pa.array(starts, from_pandas=True)])
    return cells


def _named_ranges(schema: pa.Schema, n_rows: int) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """pandas stores an evenly spaced index in the metadata alone."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):  # not as pandas writes it
        for index in (schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(index, dict) and index["name"] not in (None, *schema.names):
                cells = int(index["start"]) + int(index["step"]) * np.arange(n_rows)
                yield str(index["name"]), pa.chunked_array([cells])


def _refuse_large(metadata: pq.FileMetaData, path: Path) -> None:
    refuse_large_table(metadata.num_rows, metadata.num_columns, path.name)
    size = values = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        size += group.total_byte_size
        values += sum(group.column(j).num_values for j in range(group.num_columns))
    refuse_over(limits.CELLS, values, "cells", path.name)
    refuse_bomb(size, path.stat().st_size, path.name)


def _text_bytes(cells: pa.ChunkedArray) -> int:
    if not types.is_dictionary(cells.type) or cells.type.value_type not in _TEXT_TYPES:
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in cells.chunks)
    return sum(pc.sum(chunk, min_count=0).as_py() for chunk in lengths)


def read_frame(frame: pd.DataFrame, file: str) -> RawTable:
    refuse_large_table(len(frame), len(frame.columns), file)
    if frame.empty:
        raise Fault(f"{file} has no rows of data.")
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
        is_text = isinstance(labels.dtype, pd.StringDtype)
        return series.astype("str").astype("category") if is_text else series
    if infer_dtype(series) in ("mixed", "mixed-integer", "interval", "complex"):
        return series.astype("str")
    return series


def _from_series(series: pd.Series) -> Column:
    try:
        cells = pa.array(storable(series), from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # typed like a text file
        return Column(pa.chunked_array([pa.array(series.astype("str"), TEXT, from_pandas=True)]))
    return _column(cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells]))


def _column(cells: pa.ChunkedArray) -> Column:
    """Any Arrow type as one of the few that typing knows."""
    kind = cells.type
    if types.is_dictionary(kind):
        values = cells.cast(TEXT if kind.value_type in _TEXT_TYPES else kind.value_type)
        return Column(_column(values).text(), "labels", dtype="category")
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
    if kind in _TEXT_TYPES:
        try:
            return Column(cells.cast(TEXT), "text", dtype="str")
        except pa.ArrowInvalid:
            pass  # bytes that are no text
    shown = [None if value is None else str(value) for value in cells.to_pylist()]
    return Column(pa.chunked_array([pa.array(shown, TEXT)]), "nested")
