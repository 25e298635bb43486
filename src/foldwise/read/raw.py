"""A table as its format gives it, before any column is typed."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foldwise.domain import Check, Dtype, Floats, Ints
from foldwise.errors import KeyedError, suggest
from foldwise.read.messages import first_few

Mask = NDArray[np.bool_]
TEXT = pa.large_string()


@dataclass(frozen=True)
class Column:
    cells: pa.ChunkedArray  # text, whole numbers, floats, timestamps or durations
    declared: Literal["text", "labels", "nested", "row names", "set aside"] | None = None
    markers: frozenset[str] = frozenset()  # spellings that the reader has already made missing
    numbers: Floats | None = None  # a sheet's true numbers among text, NaN elsewhere
    dtype: Dtype | None = None  # where the format stores one
    stored: Floats | None = None  # the numbers that Stata, SPSS or SAS show as labels or dates
    value_labels: Mapping[float, str] = field(default_factory=dict)  # of those numbers
    order: tuple[str, ...] | None = None  # of the labels of an ordered category

    @property
    def is_text(self) -> bool:
        return self.cells.type in (TEXT, pa.string())

    def text(self) -> pa.ChunkedArray:
        """The cells as a person would type them: 1, not 1.0."""
        if self.is_text:
            return self.cells.cast(TEXT)
        text = self.cells.cast(TEXT)
        if pa.types.is_floating(self.cells.type):
            whole = pc.and_(
                pc.equal(pc.floor(self.cells), self.cells), pc.less(pc.abs(self.cells), 1e18)
            )
            digits = pc.if_else(whole, self.cells, 0.0).cast(pa.int64(), safe=False).cast(TEXT)
            return pc.if_else(pc.is_nan(self.cells), None, pc.if_else(whole, digits, text))
        if pa.types.is_timestamp(self.cells.type):
            return pc.replace_substring_regex(text, r"( 00:00:00)?\.0+$", "")
        return text

    def distinct(self) -> tuple[pa.Array, Ints]:
        """Each spelling once, with "" for a null, and each row's position among them."""
        coded = self.text().fill_null("").combine_chunks().dictionary_encode()
        return coded.dictionary, coded.indices.to_numpy()

    def is_empty(self) -> Mask:
        if not self.is_text:
            return self.cells.is_null().to_numpy()
        return pc.equal(pc.utf8_trim_whitespace(self.cells), "").fill_null(True).to_numpy()

    def only(self, rows: Mask) -> "Column":
        numbers, stored = (a if a is None else a[rows] for a in (self.numbers, self.stored))
        return replace(
            self, cells=self.cells.filter(pa.array(rows)), numbers=numbers, stored=stored
        )

    def as_stored(self) -> "Column":
        if self.stored is None:
            return self
        return Column(pa.chunked_array([pa.array(self.stored, from_pandas=True)]), dtype="float64")

    def labelled_as(self, known: Collection[str]) -> "Column":
        """Each stored number as its value label, unless it is known by the number itself."""
        if not self.value_labels:
            return self
        distinct, codes = self.as_stored().distinct()
        spellings = [
            code if code in known and label not in known else label
            for code in distinct.to_pylist()
            for label in [self.value_labels.get(float(code or "nan"), code)]
        ]
        return Column(pa.chunked_array([pa.array(spellings, TEXT).take(codes)]), "labels")


@dataclass(frozen=True)
class Wanted:
    """What the caller knows before the file is opened."""

    names: Sequence[str] = ()  # columns that should be there, which helps to find the header
    as_text: Sequence[str] | None = ()  # columns whose spelling must survive; None for all
    empty_rows: bool = False  # keep empty rows that stand between others
    unnamed: bool = False  # expect no header, unless a row has one of the names


@dataclass
class RawTable:
    file: str  # what messages call it
    columns: dict[str, Column]
    checks: list[Check] = field(default_factory=list)
    separator: str | None = None
    decimal: str | None = None  # the mark that the first rows show
    comma_in_training: bool = False  # of new data: whether training had a decimal comma
    has_header: bool = True
    default_target: str | None = None
    row_numbers: Ints | None = None  # from 1, once some rows are left out

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values())).cells) if self.columns else 0

    def keep(self, rows: Mask) -> None:
        if rows.all():
            return
        self.row_numbers = self._numbers(rows)
        for name, column in self.columns.items():
            self.columns[name] = column.only(rows)

    def _numbers(self, rows: Mask) -> Ints:
        return np.flatnonzero(rows) + 1 if self.row_numbers is None else self.row_numbers[rows]

    def where(self, rows: Mask) -> str:
        numbers = self._numbers(rows)
        return f"data row{'s' if len(numbers) > 1 else ''} {first_few(numbers)}"

    def find(self, name: str) -> str:
        if (match := match_name(name, self.columns)) is not None:
            return match
        if alike := [column for column in self.columns if name_key(column) == name_key(name)]:
            raise KeyedError(
                f"In {self.file}, {name!r} could mean {first_few(alike)}. Give it exactly."
            )
        hint = "" if self.has_header else " It was read with no header; see read.header."
        raise KeyedError(f"{self.file} has no column {name!r}. {suggest(name, self.columns)}{hint}")


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def match_name(name: str, columns: Iterable[str]) -> str | None:
    """The column that `name` means: itself, or else the only one that is spelled nearly so."""
    if name in columns:
        return name
    for key in (str.strip, name_key, lambda text: re.sub(r"[\s_]", "", name_key(text))):
        wanted = key(name)
        if alike := [column for column in columns if key(column) == wanted]:
            return alike[0] if len(alike) == 1 else None
    return None


def unique_names(header: Sequence[str]) -> list[str]:
    """Make names unique: an empty one becomes V and its position; repeats gain (2), (3)."""
    taken = set(header)
    copies: dict[str, int] = {}
    names = []
    for position, name in enumerate(header, 1):
        if name and name not in copies:
            copies[name] = 1
        else:
            stem = name = name or f"V{position}"
            while name in taken:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem} ({copies[stem]})"
            taken.add(name)
        names.append(name)
    return names


def named_table(file: str, header: Sequence[str], columns: Sequence[Column]) -> RawTable:
    header = [unicodedata.normalize("NFC", name).strip() for name in header]
    names = unique_names(header)
    checks = [
        Check(
            "column_name",
            name,
            f"Column {position} {f'repeats the name {old!r}' if old else 'has no name'}, so it "
            f"is called {name!r}. Name it in {file} to choose another.",
        )
        for position, (old, name) in enumerate(zip(header, names, strict=True), 1)
        if old != name
    ]
    return RawTable(file, dict(zip(names, columns, strict=True)), checks)


def guess(check: str, message: str, column: str | None = None) -> Check:
    return Check(check, column, message, "guess")


def matches(text: pa.Array, pattern: str) -> Mask:
    matching = pc.match_substring_regex(text, f"^(?:{pattern})$").fill_null(False)
    return matching.to_numpy(zero_copy_only=False)
