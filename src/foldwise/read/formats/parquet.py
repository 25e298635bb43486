"""A Parquet file, or a folder of them that is one table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import types

from foldwise import limits
from foldwise.errors import KeyedError
from foldwise.read.cells.labels import natural_key
from foldwise.read.formats.stored import TEXT_TYPES, from_arrow
from foldwise.read.formats.text import refuse_bomb
from foldwise.read.messages import first_few, refuse_large_table, refuse_over
from foldwise.read.raw import TEXT, Column, RawTable, named_table

MAGIC = b"PAR1"
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"
_ROWS_AT_ONCE = 1024


def read_parquet(path: Path) -> RawTable:
    [table] = _Parts([path], path.name).tables()
    with _intact(path):
        return named_table(path.name, table.column_names, list(map(from_arrow, table.columns)))


def read_parts(folder: Path) -> RawTable:
    """The parts in natural order. A subfolder called `year=2024` gives a column."""
    paths = _find_parts(folder)
    parts = _Parts(paths, folder.name).tables()
    keys = [_partition_keys(path.relative_to(folder)) for path in paths]
    first = {*parts[0].column_names, *keys[0]}
    for path, part, key in zip(paths, parts, keys, strict=True):
        if differing := sorted(first ^ {*part.column_names, *key}):
            raise KeyedError(
                f"In {folder.name}, only one of {paths[0].relative_to(folder)} and "
                f"{path.relative_to(folder)} has {first_few(differing)}. Give all parts the same "
                "columns, or use a pattern like *.parquet for a dataset per file."
            )
    try:
        table = pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException as error:
        raise KeyedError(
            f"The parts of {folder.name} differ: {_cause(error)}. Write them with the same types."
        ) from None
    names, columns = table.column_names, list(map(from_arrow, table.columns))
    for name in [name for name in keys[0] if name not in names]:
        pairs = zip(keys, parts, strict=True)
        cells = [pa.repeat(pa.scalar(key[name], TEXT), len(part)) for key, part in pairs]
        names.append(name)
        columns.append(Column(pa.chunked_array(cells)))
    return named_table(folder.name, names, columns)


def _find_parts(folder: Path) -> list[Path]:
    if (folder / "_delta_log").exists():
        raise KeyedError(
            f"{folder.name} is a Delta table, whose files may hold deleted rows. Export it as "
            "plain Parquet."
        )
    paths = []
    for path in folder.rglob("*"):
        if path.is_file() and not any(name[0] in "._" for name in path.relative_to(folder).parts):
            with path.open("rb") as file:
                if file.read(4) != MAGIC:
                    raise KeyedError(
                        f"{folder} is a folder, and {path.name} in it is not Parquet. Name a file, "
                        "a folder of Parquet parts, or several files with a pattern like *.csv."
                    )
            paths.append(path)
    if not paths:
        raise KeyedError(f"{folder} is a folder with no Parquet parts. Name a file.")
    return sorted(paths, key=lambda path: natural_key(path.as_posix()))


def _partition_keys(relative: Path) -> dict[str, str]:
    pairs = (name.split("=", 1) for name in relative.parts[:-1] if "=" in name)
    return {unquote(key): "" if value == _NO_KEY else unquote(value) for key, value in pairs}


def _cause(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")


@contextmanager
def _intact(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise KeyedError(
            f"{path.name} is a damaged Parquet file: {_cause(error)}. Write it again."
        ) from None


class _Parts:
    """Files that count against the limits together."""

    def __init__(self, paths: list[Path], name: str) -> None:
        self.name, self.text_bytes = name, 0
        self.metadata: dict[Path, pq.FileMetaData] = {}
        rows = values = unpacked = packed = 0
        for path in paths:
            with _intact(path):
                metadata = self.metadata[path] = pq.read_metadata(path)
                rows += metadata.num_rows
                refuse_large_table(rows, metadata.num_columns, name)
                for group in map(metadata.row_group, range(metadata.num_row_groups)):
                    unpacked += group.total_byte_size
                    values += sum(group.column(j).num_values for j in range(group.num_columns))
            packed += path.stat().st_size
        refuse_over(limits.CELLS, values, "cells", name)
        refuse_bomb(unpacked, packed, name)

    def tables(self) -> list[pa.Table]:
        tables = []
        for path, metadata in self.metadata.items():
            with _intact(path):
                pairs = list(self._columns(path, metadata))
                tables.append(pa.table([cells for _, cells in pairs], [name for name, _ in pairs]))
        return tables

    def _columns(
        self, path: Path, metadata: pq.FileMetaData
    ) -> Iterator[tuple[str, pa.ChunkedArray]]:
        schema = metadata.schema.to_arrow_schema()
        # As dictionaries, a long text that is repeated can be measured before it is spelled out.
        # Arrow cannot read delta-encoded text so, and it is measured in batches.
        texts = {field.name for field in schema if field.type in TEXT_TYPES}
        deltas = texts & _delta_encoded(metadata) if texts else set()
        in_pandas = _pandas_types(schema)
        with pq.ParquetFile(
            path,
            metadata=metadata,
            read_dictionary=sorted(texts - deltas),
            coerce_int96_timestamp_unit="us",  # nanoseconds end in the year 2262
        ) as file:
            for name in dict.fromkeys(schema.names):
                if name.startswith("__index_level_"):  # pandas' row labels
                    continue
                if name in deltas:
                    table = self._in_batches(file, name)
                else:
                    table = file.read([name], use_threads=False)
                for position in schema.get_all_field_indices(name):
                    at = max(table.schema.get_field_index(name), 0)
                    cells, table = table.column(at), table.remove_column(at)
                    if len(cells) != metadata.num_rows:
                        raise pa.ArrowInvalid(f"column {name!r} has lost or gained rows")
                    cells.validate(full=True)
                    self._count(_text_bytes(cells))
                    if types.is_dictionary(cells.type):
                        yield name, cells.cast(schema.field(position).type)
                    else:
                        yield name, _as_in_pandas(cells, in_pandas.get(name, ""))
        yield from _named_ranges(schema, metadata.num_rows)

    def _in_batches(self, file: pq.ParquetFile, name: str) -> pa.Table:
        batches = []
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=[name], use_threads=False):
            self._count(batch.nbytes)
            batches.append(batch)
        return pa.Table.from_batches(batches) if batches else file.read([name])

    def _count(self, size: int) -> None:
        self.text_bytes += size
        refuse_over(limits.UNPACKED_BYTES, self.text_bytes, "bytes unpacked", self.name)


def _delta_encoded(metadata: pq.FileMetaData) -> set[str]:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(j) for group in groups for j in range(group.num_columns))
    return {chunk.path_in_schema for chunk in chunks if "DELTA" in "".join(chunk.encodings)}


def _pandas_types(schema: pa.Schema) -> dict[str, str]:
    with suppress(ValueError, KeyError, TypeError, AttributeError):  # not as pandas writes it
        return {
            each["field_name"]: f"{each['pandas_type']} {each['numpy_type']}"
            for each in (schema.pandas_metadata or {}).get("columns", [])
        }
    return {}


def _as_in_pandas(cells: pa.ChunkedArray, noted: str) -> pa.ChunkedArray:
    """Restore periods, and categories that are not text, which Parquet holds as bare values."""
    if noted.startswith("categorical"):
        return cells.dictionary_encode()
    if period := re.search(r"period\[(.+)\]", noted):
        with suppress(ValueError, pa.ArrowException):
            ordinals = cells.cast(pa.int64()).fill_null(np.iinfo(np.int64).min).to_numpy()
            starts = pd.PeriodIndex.from_ordinals(ordinals, freq=period[1]).to_timestamp()
            return pa.chunked_array([pa.array(starts, from_pandas=True)])
    return cells


def _named_ranges(schema: pa.Schema, n_rows: int) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """Rebuild each named, evenly spaced index, which pandas stores in the metadata alone."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):  # not as pandas writes it
        for index in (schema.pandas_metadata or {}).get("index_columns", []):
            if isinstance(index, dict) and index["name"] not in (None, *schema.names):
                cells = int(index["start"]) + int(index["step"]) * np.arange(n_rows)
                yield str(index["name"]), pa.chunked_array([cells])


def _text_bytes(cells: pa.ChunkedArray) -> int:
    if not types.is_dictionary(cells.type) or cells.type.value_type not in TEXT_TYPES:
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in cells.chunks)
    return sum(pc.sum(chunk, min_count=0).as_py() for chunk in lengths)
