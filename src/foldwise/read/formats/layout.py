"""Where the table stands among the rows of a text file or sheet, and whether it has a header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from foldwise.config.dataset import ReadOptions
from foldwise.domain import Check
from foldwise.errors import KeyedError
from foldwise.read.cells.dates import is_date_or_clock
from foldwise.read.cells.numbers import MISSING_NUMBERS, is_number, missing_spellings
from foldwise.read.formats.orange import are_declarations
from foldwise.read.messages import first_few
from foldwise.read.raw import Wanted, guess, name_key
from foldwise.wording import counted

Row = list[str]
_RULE = re.compile(r"(:?-[-+]*:?|=+)?")
_UNNAMED = re.compile(r"v\d+")
_MOST_ROWS_ABOVE = 100
_MOST_ROWS_BELOW = 3  # units, descriptions and the like, between the header and the data
_ROWS_ABOVE_ORANGE = 10
_BODY_ROWS = 30
_COLUMNS_LOOKED_AT = 500


@dataclass(frozen=True)
class HeaderLayout:
    names: Row | None
    first_data: int  # a position among the rows given
    width: int
    checks: list[Check]
    declarations: Sequence[tuple[str, str]] = ()  # each column's type and roles, as in Orange


def extent(row: Row) -> int:
    """The length of a row without its empty last cells."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)


class _FirstRows:
    """The first rows, with the columns that hold numbers or dates further down."""

    def __init__(self, rows: list[Row], options: ReadOptions, wanted: Wanted) -> None:
        self.rows = [[cell.strip() for cell in row[:_COLUMNS_LOOKED_AT]] for row in rows]
        self.filled = [i for i, row in enumerate(self.rows) if any(row)]
        self.markers = missing_spellings(MISSING_NUMBERS, options)
        self.expected = {name_key(name) for name in wanted.names}
        body = [self.rows[i] for i in self.filled[len(self.filled) // 2 :][-_BODY_ROWS:]]
        self.used = {j for row in body for j, cell in enumerate(row) if cell}
        self.typed = [j for j in self.used if sum(self.vote(row, j) for row in body) > 0]

    def vote(self, row: Row, column: int) -> int:
        """1 for a number or date, -1 for a word, 0 for a missing value."""
        if column >= len(row) or row[column].lower() in self.markers:
            return 0
        return 1 if is_number(row[column]) or is_date_or_clock(row[column]) else -1

    def votes(self, i: int) -> list[int]:
        return [self.vote(self.rows[i], j) for j in self.typed]

    def is_note(self, i: int) -> bool:
        row = self.rows[i]
        if len(self.used) < 2:
            return False
        cells = sum(map(bool, row))
        return 2 * cells < len(self.used) or (cells == 1 and extent(row) <= min(self.used) + 1)

    def recurring(self, i: int) -> list[bool]:
        below = [row for row in self.rows[i + 1 :] if row != self.rows[i]]
        cells = [(j, cell) for j, cell in enumerate(self.rows[i]) if cell]
        return [any(row[j : j + 1] == [cell] for row in below) for j, cell in cells]

    def n_expected(self, i: int) -> int:
        named = [name_key(cell) in self.expected for cell in self.rows[i] if cell]
        if not any(named):
            return 0
        return sum(name and not again for name, again in zip(named, self.recurring(i), strict=True))

    def start(self) -> int:
        """The header, or else the first row of data."""
        top = [i for i in self.filled[:_MOST_ROWS_ABOVE] if not self.is_note(i)]
        if not top:
            return self.filled[0]
        above = []
        for i in top:
            votes, whole = self.votes(i), len(self.rows[i]) > max(self.used)
            if whole and 1 in votes and -1 not in votes and not self._ends_notes(i):
                break
            above.append(i)
            if whole and not self.typed and not self._ends_notes(i):
                break
        if not above:
            return top[0]

        def likeness(i: int) -> tuple[int, int, bool]:
            row = self.rows[i]
            words = {cell for j, cell in enumerate(row) if self.vote(row, j) < 0}
            return self.n_expected(i), len(words), i > 0 and not any(self.rows[i - 1])

        return max(above, key=likeness)

    def _ends_notes(self, i: int) -> bool:
        """Whether a header follows this row, as it does `Rows: 344`, after an empty one."""
        for later in self.filled[:20]:
            if later > i + 1 and not any(self.rows[later - 1]):
                votes = self.votes(later)
                if votes and all(vote < 0 for vote in votes) and not self.is_note(later):
                    return True
                return self.n_expected(later) > self.n_expected(i)
        return False

    def is_header(self, i: int, unnamed: bool) -> bool:
        row = self.rows[i]
        if self.n_expected(i):
            return True
        if unnamed or (self.expected and all(map(_UNNAMED.fullmatch, self.expected))):
            return False
        if len(row) > 2 and row == [str(j) for j in range(len(row))]:
            return True
        votes, again = self.votes(i), self.recurring(i)
        is_unlike_rest = 3 * sum(again) < len(again)
        if -1 in votes:  # but a row of data may have a word in a column of mostly numbers
            return sum(votes) <= 0 or is_unlike_rest
        return 1 not in votes and is_unlike_rest

    def declaring(self) -> list[int]:
        """The rows of names, types and roles, if the header is Orange's. Roles may be empty."""
        top = self.filled[:_ROWS_ABOVE_ORANGE]
        for names, types, following in zip(top, top[1:], top[2:], strict=False):
            if 1 in self.votes(names) and not self.is_note(names) and not self._ends_notes(names):
                break
            is_as_wide = len(self.rows[types]) <= len(self.rows[names]) > 1
            for roles in (following, types + 1):
                if is_as_wide and are_declarations(self.rows[types], self.rows[roles], self.typed):
                    return [names, types, roles]
        return []

    def numbers_columns(self, i: int) -> bool:
        """Whether the row counts 1, 2, 3 and so on, or from 0."""
        cells = [cell for cell in self.rows[i] if cell] if i < len(self.rows) else []
        counts = ([str(first + j) for j in range(len(cells))] for first in (0, 1))
        return len(cells) > 2 and cells in counts

    def header_below_numbers(self, i: int) -> int | None:
        below = next((later for later in self.filled if later > i), None)
        if below is None or not self.numbers_columns(i) or self.n_expected(i):
            return None
        votes = self.votes(below)
        return below if self.n_expected(below) or (-1 in votes and 1 not in votes) else None

    def is_rule(self, i: int) -> bool:
        """Whether the row is the dashes that databases and Markdown put below a header."""
        row = self.rows[i] if i < len(self.rows) else []
        is_dashes = len("".join(row)) > 2 and all(map(_RULE.fullmatch, row))
        return is_dashes and not any(self.recurring(i))

    def is_units(self, i: int) -> bool:
        if i >= len(self.rows):
            return False
        row, votes = self.rows[i], self.votes(i)
        has_units = -1 in votes or set(row) <= {"-", ""}
        n_marked = votes.count(-1) + sum(row[j : j + 1] == ["-"] for j in self.typed)
        return has_units and 1 not in votes and n_marked >= max(2, len(votes) / 2)


def find_layout(rows: list[Row], options: ReadOptions, wanted: Wanted, file: str) -> HeaderLayout:
    """Find the header and the data in the first rows, after those of `read.skip_rows`."""
    sample = _FirstRows(rows, options, wanted)
    if not sample.filled:
        raise KeyedError(f"{file} has no rows of data. Check that it was saved completely.")
    checks = []
    is_guessed = options.skip_rows is None and options.header is not False
    declaring = sample.declaring() if is_guessed else []
    if declaring:
        start, header = declaring[0], True
    else:
        start = sample.start() if options.skip_rows is None else sample.filled[0]
        header = (
            sample.is_header(start, wanted.unnamed) if options.header is None else options.header
        )
    if is_guessed and (above := sample.header_below_numbers(start)):
        raise KeyedError(
            f"{file} has a row of column numbers above its header. Set read.skip_rows to {above}.",
            "read.skip_rows",
        )
    if not header:  # a row with a number in its place is data, however few cells it fills
        full = (i for i in sample.filled if len(sample.rows[i]) > max(sample.used))
        start = min(start, next((i for i in full if 1 in sample.votes(i)), start))
    if skipped := [i for i in sample.filled if i < start]:
        message = (
            f"{counted(skipped, 'line')} above the table left out, from "
            f"{first_few(filter(None, rows[skipped[0]]), 1)}. Set read.skip_rows if that is wrong."
        )
        checks.append(Check("skip_rows", None, message))
    if options.header is None:
        meaning = "names the columns" if header else "is data, so the columns are V1, V2 and so on"
        checks.append(
            guess("header", f"The first row {meaning}. Set read.header if that is wrong.")
        )

    if declaring:
        width = len(rows[start])
        below = ([*map(str.strip, rows[i]), *[""] * width][:width] for i in declaring[1:])
        declarations = list(zip(*below, strict=True))
        return HeaderLayout(rows[start], declaring[-1] + 1, width, checks, declarations)
    first_data = start + header
    if header and sample.is_rule(first_data):
        checks.append(guess("rule_row", "The line of dashes below the header is left out."))
        first_data += 1
    while (
        header
        and is_guessed
        and first_data <= start + _MOST_ROWS_BELOW
        and sample.is_units(first_data)
    ):
        message = (
            f"A row below the header is left out, as it has words such as "
            f"{first_few(filter(None, rows[first_data]), 3)} above numbers. Set read.skip_rows to "
            f"{start} to read it as data."
        )
        checks.append(Check("units_row", None, message))
        first_data += 1
    if header and len(sample.used) > 3 and sample.numbers_columns(first_data):
        message = (
            f"The first row of data is {first_few(filter(None, rows[first_data]), 3)}. If it only "
            "numbers the columns, remove it from the file."
        )
        checks.append(Check("units_row", None, message))
    lengths = [len(rows[i]) for i in sample.filled if i >= first_data] or [len(rows[start])]
    width = max(dict.fromkeys(lengths), key=lengths.count)
    if not header:
        return HeaderLayout(None, first_data, width, checks)
    names = rows[start]
    data = [rows[i] for i in sample.filled if i >= first_data]
    if len(names) == width + 1 and names[0] == "#":  # as NumPy writes a header
        names = names[1:]
    if len(names) == width - 1 > 1 and _have_row_names(data, width):
        names = ["", *names]
    return HeaderLayout(names, first_data, len(names), checks)


def _have_row_names(data: list[Row], width: int) -> bool:
    """Whether each row starts with its name, as in R, whose header has no cell for it."""
    return (
        len({row[0] for row in data}) == len(data) > 1
        and all(len(row) == width for row in data)
        and any(row[-1].strip() for row in data)
    )
