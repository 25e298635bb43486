"""An xlsx, xls or ods workbook: one sheet of it, laid out and typed like a text file."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from foldwise import limits
from foldwise.config.dataset import ReadOptions
from foldwise.errors import KeyedError, suggest
from foldwise.read.cells.numbers import table_mark
from foldwise.read.formats import archive
from foldwise.read.formats.grid import laid_out
from foldwise.read.formats.layout import find_layout
from foldwise.read.formats.text import CHUNK_BYTES
from foldwise.read.messages import refuse_large_table, refuse_over
from foldwise.read.raw import TEXT, Column, RawTable, Wanted, guess, match_name, name_key

_HEAD_ROWS = 300
_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,18})["'][^<>]*(?<!/)>"""
)
_CELL = re.compile(rb"<c[ />]")
_ROW_NUMBER = re.compile(rb'<row\s[^<>]*?\br="(\d{1,18})"')
_CELL_END = re.compile(rb"</(?:\w+:)?(?:c|si|row)>")
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)((?:\s[^<>]*)?)/?>")
_ODS_REPEATED = re.compile(rb"""-repeated=["'](\d{1,18})""")
_XLS, _XLSX, _ODS = b"\xd0\xcf\x11\xe0", "xl/workbook.xml", "content.xml"


def is_workbook(path: Path, start: bytes) -> bool:
    if not start.startswith(archive.MAGIC):
        return start.startswith(_XLS)
    with archive.opened(path) as book:
        return not {_XLSX, _ODS}.isdisjoint(book.namelist())


def read_workbook(path: Path, options: ReadOptions, wanted: Wanted) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _refuse_large(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _choose_sheet(book, options, wanted, path.name)
            n_sheets = len(book.sheet_names)
            cells = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        raise KeyedError(
            f"{path.name} is a damaged or protected workbook. Save it again as xlsx."
        ) from None
    cells = cells[options.skip_rows or 0 :]
    refuse_large_table(len(cells), len(cells[0]) if cells else 0, path.name)
    head = [[_as_text(cell) for cell in row] for row in cells[:_HEAD_ROWS]]
    layout = find_layout(head, options, wanted, path.name)
    body = cells[layout.first_data :]
    columns = [_column([row[j] for row in body]) for j in range(layout.width)]
    table = laid_out(path.name, layout, columns, wanted)
    table.decimal = table_mark(
        [cell for cell in row if isinstance(cell, str)] for row in body[:_HEAD_ROWS]
    )
    if options.sheet is None and n_sheets > 1:
        message = f"The table is read from the sheet {sheet!r}. Set read.sheet for another."
        table.checks.insert(0, guess("sheet", message))
    return table


def _choose_sheet(book: Any, options: ReadOptions, wanted: Wanted, file: str) -> str:
    """The first sheet that has the most of the wanted columns, or the largest if none has any."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if options.sheet is not None:
        if (chosen := match_name(options.sheet, names)) is None:
            hint = suggest(options.sheet, names)
            raise KeyedError(f"{file} has no sheet {options.sheet!r}. {hint}", "read.sheet")
        return chosen
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    if not names:
        raise KeyedError(f"{file} has no sheet of cells. Save the table as CSV.")
    expected = set(map(name_key, wanted.names))

    def promise(name: str) -> tuple[bool, int, int]:
        sheet = book.get_sheet_by_name(name)
        top = (cell for row in sheet.to_python(nrows=30) for cell in row)
        n_matching = len(expected & {name_key(cell) for cell in top if isinstance(cell, str)})
        return sheet.width > 1, n_matching, 0 if n_matching else sheet.height * sheet.width

    return max(names, key=promise) if len(names) > 1 else names[0]


def _refuse_large(path: Path) -> None:
    """Measure the workbook first, since Calamine ends the process when memory runs out."""
    refuse_over(limits.UNPACKED_BYTES, path.stat().st_size, "bytes", path.name)
    with path.open("rb") as file:
        if file.read(4) == _XLS:  # its sheets end at 65,536 rows and 256 columns
            return
    with archive.opened(path) as book:
        measure = _measure_xlsx if _XLSX in book.namelist() else _measure_ods
        measure(book, path.name)


def _measure_xlsx(book: zipfile.ZipFile, file: str) -> None:
    longest = n_shared = 0
    for part in book.namelist():
        rows = columns = 0
        for xml in _whole_cells(book, part, file):
            if "sharedstrings" in part.lower():
                longest = max(longest, *map(len, _CELL_END.split(xml)))
            else:
                n_shared += xml.count(b't="s"')
                rows, columns = map(max, (rows, columns), _reach(xml))
                refuse_over(limits.SHEET_CELLS, rows * columns, "cells in a sheet", file)
    refuse_over(limits.UNPACKED_BYTES, longest * n_shared, "bytes unpacked", file)


def _measure_ods(book: zipfile.ZipFile, file: str) -> None:
    """Refuse too large a sheet. Cells have no address: each follows the last, and may repeat."""
    row = column = width = 0
    for xml in _whole_cells(book, _ODS, file):
        for tag, attributes in _ODS_TAG.findall(xml):
            repeated = _ODS_REPEATED.search(attributes)
            times = int(repeated[1]) if repeated else 1
            if tag == b"table":
                row = width = 0
            elif tag == b"table-row":
                row, column = row + times, 0
            else:
                column += times
                if b"value-type" in attributes:
                    width = max(width, column)
                    refuse_over(limits.SHEET_CELLS, row * width, "cells in a sheet", file)


def _reach(xml: bytes) -> tuple[int, int]:
    """The last row and column that this piece of a sheet fills."""
    if places := _FILLED_CELL.findall(xml):
        letters, digits = map(set, zip(*places, strict=True))
        return max(map(int, digits)), max(map(_column_number, letters))
    # A cell may leave its place unsaid: it follows the one before.
    filled = [row for row in xml.split(b"</row>") if b"</c>" in row]
    numbers = (int(number) for row in filled for number in _ROW_NUMBER.findall(row)[-1:])
    return max(numbers, default=0), max((len(_CELL.findall(row)) for row in filled), default=0)


def _whole_cells(book: zipfile.ZipFile, part: str, file: str) -> Iterator[bytes]:
    """A part in pieces that cut no tag, and in which no text is longer than a line may be."""
    rest = b""
    with book.open(part) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            xml = rest + chunk
            cut = xml.rfind(b"<") if b"<" in xml else len(xml)
            yield xml[:cut]
            rest = xml[cut:]
            refuse_over(limits.LINE_BYTES, len(rest), "bytes in a cell", file)
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[:-9:-1]))


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    return str(cell)


def _column(cells: Sequence[Any]) -> Column:
    kinds = {type(cell) for cell in cells if cell != ""}
    if kinds <= {float, int} or kinds == {timedelta}:
        kind = pa.duration("us") if timedelta in kinds else pa.float64()
        return Column(pa.chunked_array([[None if cell == "" else cell for cell in cells]], kind))
    text = pa.chunked_array([[_as_text(cell) for cell in cells]], TEXT)
    if not kinds & {float, int}:
        return Column(text)
    numbers = [cell if type(cell) in (float, int) else np.nan for cell in cells]
    return Column(text, numbers=np.array(numbers, float))
