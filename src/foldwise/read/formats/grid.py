"""From the cells of a text file or sheet to a table, without the rows that are not data."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from foldwise.domain import Check
from foldwise.read.formats import orange
from foldwise.read.formats.layout import HeaderLayout
from foldwise.read.raw import Column, RawTable, Wanted, matches, named_table

_TOTAL = re.compile(r"\s*(grand )?(total[es]?|totaal|sum|summe|gesamt):?\s*", re.IGNORECASE)


def laid_out(
    file: str, layout: HeaderLayout, columns: Sequence[Column], wanted: Wanted
) -> RawTable:
    """The table without empty rows, and without empty columns that have no name."""
    names = layout.names or [""] * len(columns)
    if layout.declarations:
        declared = zip(columns, layout.declarations, strict=True)
        columns = [orange.declared(column, *how) for column, how in declared]
    pairs = list(zip(names, columns, strict=True))
    blank = [not name.strip() and column.is_empty().all() for name, column in pairs]
    if layout.names is None:  # V3 stays the third, and in new data the last may well be empty
        filled = [j for j, is_blank in enumerate(blank) if not is_blank] or [0]
        kept = pairs if wanted.unnamed else pairs[filled[0] : filled[-1] + 1]
        kept = [(f"V{j}", column) for j, (_, column) in enumerate(kept, 1)]
    else:
        kept = [pair for pair, is_blank in zip(pairs, blank, strict=True) if not is_blank]
        if not kept[0][0].strip() and _numbers_rows(kept[0][1]):
            kept[0] = (kept[0][0], replace(kept[0][1], declared="row names"))
    table = named_table(file, [name for name, _ in kept], [column for _, column in kept])
    table.has_header = layout.names is not None
    table.checks[:0] = layout.checks
    if layout.declarations:
        named = zip(names, layout.declarations, strict=True)
        orange.note_declarations(table, [n.strip() for n, how in named if orange.is_class(how[1])])
    _leave_out_empty_rows(table, wanted)
    _leave_out_repeated_headers(table)
    _leave_out_totals(table)
    return table


def _leave_out_repeated_headers(table: RawTable) -> None:
    """Drop the headers that files bring along when they are joined end to end."""
    repeats = np.full(table.n_rows, len(table.columns) > 1)
    for name, column in table.columns.items():
        if not column.is_text or not repeats.any():
            return
        repeats &= pc.equal(pc.utf8_trim(column.cells, " \ufeff"), name).fill_null(False).to_numpy()
    if repeats.any():
        message = f"The header is repeated in {table.where(repeats)}, which is left out."
        table.checks.append(Check("repeated_header", None, f"{message} Remove it from the file."))
        table.keep(~repeats)


def _leave_out_totals(table: RawTable) -> None:
    name, first = next(iter(table.columns.items()))
    if not first.is_text or len(table.columns) == 1 or table.n_rows < 3:
        return
    last = first.cells[-1].as_py() or ""
    if _TOTAL.fullmatch(last) and pc.sum(pc.equal(first.cells, last)).as_py() == 1:
        message = f"The last row, {last!r}, is left out as totals. If it is data, move it up."
        table.checks.append(Check("total_row", name, message))
        table.keep(np.arange(table.n_rows) < table.n_rows - 1)


def _leave_out_empty_rows(table: RawTable, wanted: Wanted) -> None:
    empty = np.ones(table.n_rows, bool)
    for column in table.columns.values():
        empty &= column.is_empty()
        if not empty.any():
            return
    if wanted.empty_rows and not empty.all():
        inner = empty & (np.arange(len(empty)) < np.flatnonzero(~empty)[-1])
        if inner.any():
            message = (
                f"{table.file} is empty in {table.where(inner)}. Ignore the predictions there."
            )
            table.checks.append(Check("empty_rows", None, message))
        empty &= ~inner
    table.keep(~empty)


def _numbers_rows(column: Column) -> bool:
    distinct, codes = column.distinct()
    return len(distinct) == len(codes) and bool(matches(distinct, " *[0-9]+ *").all())
