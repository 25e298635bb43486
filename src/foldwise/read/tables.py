"""Reading a table that is not a dataset, such as results that were made elsewhere."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from foldwise.config.dataset import ReadOptions
from foldwise.domain import Check
from foldwise.errors import InputErrors, KeyedError
from foldwise.frames import STR
from foldwise.read.cells.column_types import ColumnTypes
from foldwise.read.formats import read_file
from foldwise.read.raw import Wanted, match_name
from foldwise.read.typed_table import as_frame


def read_table(
    path: Path, options: ReadOptions | None = None, *, text: Collection[str] | bool = False
) -> tuple[pd.DataFrame, list[Check]]:
    """The typed table. The columns in `text`, or all if it is True, stay text as typed.

    A column that cannot be typed also stays text, with a warning that says why. An unnamed first
    column that numbers the rows is left out.
    """
    options, errors = options or ReadOptions(), InputErrors()
    names = [] if isinstance(text, bool) else list(text)
    with errors.gathered():
        table = read_file(Path(path), options, Wanted(names, None if text is True else names))
        table.columns = {n: c for n, c in table.columns.items() if c.declared != "row names"}
        types, columns = ColumnTypes(table, options), {}
        matched = (match_name(name, table.columns) for name in names)
        kept = set(table.columns if text is True else matched)
        for name in table.columns:
            try:
                typed = types.text(name) if name in kept else types.infer(name)
            except KeyedError as error:
                table.checks.append(Check("untyped", name, str(error)))
                typed = types.text(name)
            if typed is not None:
                columns[name] = typed
        for name in table.columns:
            if name not in columns:
                columns[name] = types.labels(name).astype(STR)
    errors.raise_any()
    return as_frame(columns, table.columns), list(dict.fromkeys(table.checks))
