"""Delimited text. Arrow reads a regular file; Python's csv module reads and explains the rest."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from foldwise.config.dataset import ReadOptions
from foldwise.domain import Check
from foldwise.errors import KeyedError
from foldwise.read.cells import numbers
from foldwise.read.cells.values import decimal_guess
from foldwise.read.formats.grid import laid_out
from foldwise.read.formats.layout import Row, extent, find_layout
from foldwise.read.formats.separators import NAMES, SPACES, guess_separator, records
from foldwise.read.formats.text import TextFile
from foldwise.read.messages import quoted, refuse_large_table
from foldwise.read.raw import Column, RawTable, Wanted, guess, match_name
from foldwise.wording import counted

LARGE_BYTES = 16 * 2**20  # above this, numbers are converted as they are read, to save memory
_WIDE = 200  # likewise, to save time
_BLOCK_BYTES = 4 * 2**20
_CELLS_AT_ONCE = 500_000
_END = "\ufdd0"  # no character of any text: a last line that an open quote would swallow
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.IGNORECASE)


def read_delimited(text: TextFile, options: ReadOptions, wanted: Wanted) -> RawTable:
    try:
        return _Reader(text, options, wanted).read()
    except csv.Error:
        raise KeyedError(
            f"{text.name} has a quote that is never closed. Close or remove it."
        ) from None


class _Reader:
    def __init__(self, text: TextFile, options: ReadOptions, wanted: Wanted) -> None:
        self.text, self.options, self.wanted = text, options, wanted
        self.checks: list[Check] = []
        skipped = min(options.skip_rows or 0, text.size)
        head = text.first_lines(skipped) if skipped else text.head
        self.separator = "\t" if options.separator == "tab" else options.separator or ""
        if head and (declared := _SEP_LINE.fullmatch(head[0])) and declared[1] != '"':
            self.separator = self.separator or declared[1].replace(" ", SPACES)
            skipped, head = skipped + 1, head[1:]
        if not self.separator:
            self.separator = guess_separator(head, wanted)
            message = (
                f"Cells are separated by {NAMES[self.separator]}. Set read.separator if that "
                "is wrong."
            )
            self.checks.append(guess("separator", message))
        self.spaced_quotes = any(f'{self.separator} "' in line for line in head)
        last = next((line for line in reversed(head) if self.separator in line), "")
        always_spaced = last.count(self.separator) == last.count(f"{self.separator} ") > 0
        self.padded = self.spaced_quotes or always_spaced

        numbered = list(records(head, self.separator, self.padded))
        rows = [row for _, row in numbered]
        refuse_large_table(0, max(map(len, rows), default=0), text.name)
        self.layout = find_layout(rows, options, wanted, text.name)
        first = self.layout.first_data
        self.lines_above = skipped + (numbered[first - 1][0] if first else 0)
        self.decimal = numbers.table_mark(rows[first:], self.separator)
        cells = (cell.strip() for row in rows[first:] for cell in row if "." in cell)
        self.has_points = any(map(numbers.is_number, cells))
        # Quoted cells may span lines, so only then can lines overstate the rows.
        at_least = text.n_lines - self.lines_above - text.n_quotes
        refuse_large_table(at_least, self.layout.width, text.name)

    def read(self) -> RawTable:
        columns = self._by_arrow() or self._by_python()
        if self.text.n_quotes and self.separator != SPACES and any(map(_spans_lines, columns)):
            self._refuse_runaway_quotes()
        table = laid_out(self.text.name, self.layout, columns, self.wanted)
        table.checks[:0] = self.checks
        table.separator, table.decimal = self.separator, self.decimal
        return table

    def _refuse_runaway_quotes(self) -> None:
        """Refuse two stray quotes, which would make one cell of all the rows between them."""
        with self.text.lines() as lines:
            body = islice(lines, self.lines_above, None)
            reader = csv.reader(
                body, delimiter=self.separator, skipinitialspace=self.padded, strict=True
            )
            while True:
                first = reader.line_num + 1
                try:
                    if next(reader, None) is None:
                        return
                except csv.Error:
                    if reader.line_num > first:
                        raise self._open_quote(self.lines_above + first) from None

    def _open_quote(self, line: int) -> KeyedError:
        return KeyedError(
            f"A quote in line {line} of {self.text.name} is not closed. Close or remove it."
        )

    def _by_arrow(self) -> list[Column] | None:
        odd_separator = len(self.separator.encode()) > 1
        if odd_separator or self.spaced_quotes or self.text.n_quotes % 2:
            return None
        numeric = self._numeric_candidates()
        try:
            # A column that proves not to be numbers half way down must be read again.
            for _ in range(3):
                if (columns := self._arrow_columns(numeric)) is not None:
                    return columns
            return self._arrow_columns(set())
        except pa.ArrowInvalid:
            return None

    def _numeric_candidates(self) -> set[int]:
        may_be_thousands = self.separator == ";" or (self.separator != "," and self.has_points)
        mark_unknown = may_be_thousands and not (self.options.decimal or self.decimal)
        small = self.text.size < LARGE_BYTES and self.layout.width < _WIDE
        if small or self.wanted.as_text is None or mark_unknown:
            return set()
        names = self.layout.names or [f"V{j + 1}" for j in range(self.layout.width)]
        kept = {match_name(name, names) for name in self.wanted.as_text}
        return {j for j, name in enumerate(names) if name not in kept and name.strip()}

    def _arrow_columns(self, numeric: set[int]) -> list[Column] | None:
        """Read the columns. None if one left `numeric` after some of its spellings were lost."""
        mark = self.options.decimal or self.decimal or "."
        spellings = numbers.missing_spellings(numbers.MISSING_NUMBERS, self.options)
        missing = pa.array(sorted(spellings))
        chunks: list[list[pa.Array]] = [[] for _ in range(self.layout.width)]
        markers: list[set[str]] = [set() for _ in chunks]
        n_rows = 0
        for batch in self._batches():
            n_numeric = len(numeric)
            for j, cells in enumerate(batch.columns):
                if self.padded:
                    cells = pc.ascii_ltrim(cells, " ")
                values = _compact(cells, mark, missing, markers[j]) if j in numeric else None
                if values is None:
                    numeric.discard(j)
                chunks[j].append(cells if values is None else values)
            if n_rows and len(numeric) < n_numeric:
                return None
            n_rows += batch.num_rows
            refuse_large_table(n_rows, len(chunks), self.text.name)
        if numeric and mark == "," and not self.options.decimal:
            self.checks.append(decimal_guess(mark))
        return [
            Column(pa.chunked_array(chunks[j], pa.float64()), markers=frozenset(markers[j]))
            if j in numeric
            else Column(pa.chunked_array(chunks[j], pa.string()))
            for j in range(len(chunks))
        ]

    def _batches(self) -> Iterator[pa.RecordBatch]:
        """Blocks of whole records. Arrow's own streaming reads far ahead, on threads."""
        names = [str(j) for j in range(self.layout.width)]
        reading = arrow_csv.ReadOptions(use_threads=False, block_size=2**30, column_names=names)
        parsing = arrow_csv.ParseOptions(
            delimiter=self.separator, newlines_in_values=self.text.n_quotes > 0
        )
        converting = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        size = max(_BLOCK_BYTES, 2048 * len(names))
        with self.text.lines() as lines:
            for _ in islice(lines, self.lines_above):
                pass
            while block := lines.read(size) + lines.readline():
                more, is_open = [block], self.text.n_quotes and block.count('"') % 2
                while is_open and (line := lines.readline()):
                    more.append(line)
                    is_open = (is_open + line.count('"')) % 2
                data = "".join(more).encode()
                if data.strip():
                    table = arrow_csv.read_csv(pa.py_buffer(data), reading, parsing, converting)
                    yield from table.to_batches()

    def _by_python(self) -> list[Column]:
        width = self.layout.width
        chunks: list[list[pa.Array]] = [[] for _ in range(width)]
        rows, n_rows = self._rows(), 0
        while batch := list(islice(rows, _CELLS_AT_ONCE // width + 1)):
            n_rows += len(batch)
            refuse_large_table(n_rows, width, self.text.name)
            for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
                column.append(pa.array(cells, pa.string()))
        return [Column(pa.chunked_array(column, pa.string())) for column in chunks]

    def _rows(self) -> Iterator[Row]:
        width = self.layout.width
        needed = extent(self.layout.names) if self.layout.names else width
        notes: list[tuple[int, Row]] = []
        line = self.lines_above + 1
        with self.text.lines() as lines:
            body = chain(islice(lines, self.lines_above, None), ["\n", _END])
            for n_read, row in records(body, self.separator, self.padded):
                if row and row[-1].endswith(_END):
                    if row != [_END]:
                        raise self._open_quote(line)
                elif len(row) == width or (len(row) >= needed and extent(row) <= width):
                    if notes:
                        raise self._ragged(*notes[0])
                    yield row if len(row) == width else (row + [""] * width)[:width]
                elif len(row) == 1 and extent(row):
                    notes += [(line, row)] if len(notes) < 2 else []
                elif extent(row):
                    raise self._ragged(line, row)
                line = self.lines_above + n_read + 1
        if notes:
            message = (
                f"The text below the table is left out, from {quoted(notes[0][1][0])} in line "
                f"{notes[0][0]}. If it is data, give it {width} cells."
            )
            self.checks.append(Check("footer", None, message))

    def _ragged(self, line: int, row: Row) -> KeyedError:
        return KeyedError(
            f"Line {line} of {self.text.name} has {counted(row, 'cell')} where the table has "
            f"{self.layout.width}. Give each line the same number, with quotes around a cell "
            "that holds the separator, or set read.separator or read.skip_rows."
        )


def _spans_lines(column: Column) -> bool:
    return column.is_text and bool(pc.any(pc.match_substring(column.cells, "\n")).as_py())


def _compact(cells: pa.Array, mark: str, missing: pa.Array, markers: set[str]) -> pa.Array | None:
    """The cells as floats if all are plain numbers or missing; adds to `markers`."""
    is_missing = pc.is_in(pc.ascii_lower(cells), missing)
    if is_missing.true_count:
        markers.update(numbers.spellings(cells.filter(is_missing).unique().to_pylist()))
        cells = pc.if_else(is_missing, None, cells)
    return numbers.plain_numbers(cells, mark)
