"""Writing tables: exact in Parquet, and safe for spreadsheets in CSV."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from foldwise.files import atomic

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_tables(out: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        write_parquet(out / "tables" / f"{name}.parquet", table)
        write_csv(out / "tables" / f"{name}.csv", table)


def write_parquet(path: Path, table: pd.DataFrame) -> None:
    with atomic(path) as scratch:
        # Trying a dictionary on columns of measurements takes most of the time, in vain.
        repetitive = [name for name, dtype in table.dtypes.items() if dtype.kind != "f"]
        table.to_parquet(scratch, index=False, use_dictionary=repetitive)


def write_rows(path: Path, table: pa.Table, *, is_internal: bool = False) -> None:
    """Write a long table whose column `row` mostly rises, so that its steps are small.

    An internal file packs its floats in a way that some other programs cannot read.
    """
    floats = [field.name for field in table.schema if pa.types.is_floating(field.type)]
    encodings = {"row": "DELTA_BINARY_PACKED"}
    if is_internal:
        encodings |= dict.fromkeys(floats, "BYTE_STREAM_SPLIT")
    with atomic(path) as scratch:
        pq.write_table(
            table,
            scratch,
            use_dictionary=[name for name in table.column_names if name not in ("row", *floats)],
            column_encoding=encodings,
            compression="zstd" if is_internal else "snappy",
            write_statistics=not is_internal,
        )


def write_csv(path: Path, table: pd.DataFrame) -> None:
    safe = table.copy(deep=False)
    for name, dtype in table.dtypes.items():
        if dtype.kind == "O":
            texts = table[name].dropna().unique()
            if changes := {text: guarded for text in texts if (guarded := as_text(text)) != text}:
                safe[name] = table[name].astype(object).replace(changes)
    with atomic(path) as scratch:
        safe.rename(columns=as_text).to_csv(scratch, index=False, lineterminator="\r\n")


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
