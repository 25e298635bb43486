"""The one typing step, for every format, in training and in prediction."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foldwise.config.dataset import ReadOptions
from foldwise.domain import Check
from foldwise.errors import KeyedError
from foldwise.frames import STR
from foldwise.read.cells import dates, labels, numbers
from foldwise.read.cells.quantities import unread_quantity
from foldwise.read.cells.values import Reading, Spellings
from foldwise.read.messages import first_few
from foldwise.read.raw import RawTable, guess, matches
from foldwise.wording import counted

Kind = Literal["number", "date", "time", "label"]
_KINDS: dict[str, Kind] = {"f": "number", "i": "number", "M": "date", "m": "time"}
_LARGEST_EXACT_WHOLE = 2**53
# A guess that a spelling means missing is a warning from this share of the rows.
_MUCH_OF_LABELS, _MUCH_OF_COLUMN, _FEWEST_ROWS_WARNED = 0.05, 0.2, 5
_MOST_SPELLINGS_OF_MISSING = 10
_MAY_MEAN_ZERO = frozenset({"none", "-", "--", "–"})


def kind_of(column: pd.Series) -> Kind:
    return _KINDS.get(column.dtype.kind, "label")


class ColumnTypes:
    """Types a raw table's columns, and adds each guess to the table's checks."""

    def __init__(self, table: RawTable, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self.day_first: dict[str, bool | None] = {}
        self.label_markers: dict[str, list[str]] = {}  # the spellings taken as missing, by column
        self.number_markers = {
            marker for column in table.columns.values() for marker in column.markers
        }
        self._not_missing = numbers.spellings(options.not_missing)
        self._missing_values = numbers.missing_values(options)

    def infer(self, name: str) -> pd.Series | None:
        """The column as numbers, dates or times, or None if it holds labels."""
        column = self.table.columns[name]
        if not column.is_text:
            self._note_missing(name, dict.fromkeys(column.markers, column.cells.null_count))
            return self._finish(name, column.cells.to_numpy())
        if column.declared in ("labels", "nested"):
            return None
        cells = Spellings(self.table, name, self.options)
        if column.declared == "text" and _are_digits(cells):
            return None  # digits that were stored as text are codes
        if not cells.filled.any() and len(numbers.spellings(cells.markers) - {""}) > 1:
            return None  # such as None and NA, with no number to show that they mean missing
        if dates.are_dotted_months(cells.text):
            best = cells.as_dates(None)
            message = f"{name!r} is read as months. If it holds numbers, add a 0 after each."
            best.checks.append(Check("months", name, message))
        else:
            best = cells.as_numbers()
        if best.stray.any() and cells.has_digits:
            others = (cells.as_dates(None), cells.as_times())
            best = max((best, *others), key=cells.share)
            if best.kind == "dates" and best.error:
                best = cells.as_dates(self._day_order_elsewhere)
            if best.is_assumed:
                best.checks = [replace(check, level="warning") for check in best.checks]
        if cells.fits(best):
            return self._accept(cells, best, ", or the column under categorical")
        if cells.share(best) >= 0.5:
            remedy = "If the words mean missing, list them under read.missing."
            if best.stray.sum() > _MOST_SPELLINGS_OF_MISSING:
                remedy = "If it holds codes, list it under categorical; if not, correct the cells."
            self._warn(
                "mixed_column",
                name,
                f"{name!r} mixes {best.kind} with words such as "
                f"{first_few(cells.examples(best.stray), 3)}, and is read as labels. {remedy}",
            )
        else:
            self.table.checks += unread_quantity(cells)
        return None

    def convert(
        self, name: str, kind: Kind, day_first: bool | None = None, was_whole: bool = False
    ) -> pd.Series:
        """The column as numbers, dates or times, whatever it looks like.

        `day_first` and `was_whole` are what the column was like in training.
        """
        column = self.table.columns[name]
        if kind == "number":
            column = column.as_stored()
        if not column.is_text:
            values = column.cells.to_numpy()
            if _KINDS[values.dtype.kind] == kind:
                return self._finish(name, values)
        cells = Spellings(self.table, name, self.options)
        if kind == "date":
            return self._accept(cells, cells.as_dates(day_first))
        reading = cells.as_numbers(was_whole) if kind == "number" else cells.as_times()
        return self._accept(cells, reading)

    def labels(
        self, name: str, markers: Iterable[str] | None = None, known: Sequence[str] = ()
    ) -> pd.Series:
        """The column as a category. Type the numbers first: they show the missing markers."""
        column = self.table.columns[name]
        if column.value_labels:  # the reader's note that it is read as numbers no longer holds
            checks = self.table.checks
            checks[:] = [one for one in checks if (one.check, one.column) != ("value_labels", name)]
        if known:  # whether a file's own values all have labels must not matter
            column = column.labelled_as(set(known))
        distinct, codes = column.distinct()
        typed: list[str] = distinct.to_pylist()
        declared = column.declared == "labels"
        if markers is None:
            markers = () if declared else {"?"} | (self.number_markers & numbers.DOUBTFUL_LABELS)
        missing = numbers.missing_spellings(set(markers) - self._not_missing, self.options)
        spellings = [None if labels.tidy(cell).lower() in missing else cell for cell in typed]
        if len(self._missing_values):
            values = numbers.parse_numbers(distinct, self.table.decimal or ".")
            for position in np.flatnonzero(np.isin(values, self._missing_values)):
                spellings[position] = None
        self.label_markers[name] = sorted(markers)
        counts = np.bincount(codes, minlength=len(typed))
        missing_counts = {typed[i]: counts[i] for i, kept in enumerate(spellings) if kept is None}
        self._note_missing(name, missing_counts, among_labels=True)
        known_apart = len(set(map(labels.label_key, known))) < len(known)
        if self.options.merge_labels and not declared and not known_apart:
            spellings, merged = labels.merge_spellings(spellings, counts)
            self._note_spellings(name, spellings, merged)
        return labels.categorical(spellings, codes)

    def text(self, name: str) -> pd.Series:
        """The cells as typed, less their outer spaces."""
        text = pc.utf8_trim_whitespace(self.table.columns[name].text())
        return pd.Series(pc.if_else(pc.equal(text, ""), None, text), dtype=STR)

    def unused(self, name: str) -> pd.Series:
        """Type a column that no model sees, with no errors or checks."""
        alone = replace(self.table, columns={name: self.table.columns[name]}, checks=[])
        quiet = ColumnTypes(alone, self.options)
        try:
            typed = quiet.infer(name)
        except KeyedError:
            typed = None
        self.number_markers |= quiet.number_markers
        coded = any(check.check == "leading_zeros" for check in quiet.table.checks)
        if typed is None or coded:
            return self.text(name)
        rounded = typed.dtype.kind == "f" and typed.abs().max() >= _LARGEST_EXACT_WHOLE
        return self.text(name) if rounded else typed

    @cached_property
    def _day_order_elsewhere(self) -> bool | None:
        orders = set()
        for name, column in self.table.columns.items():
            start = column.cells[:100].drop_null().to_pylist() if column.is_text else []
            if any(dates.is_date_or_clock(cell.strip()) for cell in start):
                cells = Spellings(self.table, name, self.options)
                if cells.fits(reading := cells.as_dates(None)):
                    orders.add(reading.day_first)
        orders.discard(None)
        return orders.pop() if len(orders) == 1 else None

    def _accept(self, cells: Spellings, reading: Reading, way_out: str = "") -> pd.Series:
        name = cells.name
        if reading.stray.any():
            raise KeyedError(
                f"Column {name!r} of {self.table.file} should hold {reading.kind}, but has "
                f"{first_few(cells.examples(reading.stray))} in "
                f"{self.table.where(reading.stray[cells.codes])}. Correct the cells, or list what "
                f"means missing under read.missing{way_out}.",
                "read.missing",
            )
        if reading.error:
            raise reading.error
        self.table.checks += reading.checks
        self.day_first[name] = reading.day_first
        self._note_missing(name, dict(zip(cells.markers, cells.counts[~cells.filled], strict=True)))
        if cells.filled.any():
            self.number_markers |= numbers.spellings(cells.markers)
        if way_out and reading.kind == "numbers" and matches(cells.text[:1000], "0[0-9]+").any():
            message = (
                f"{name!r} has leading zeros, and is read as numbers. If it holds codes, list it "
                "under categorical."
            )
            self._warn("leading_zeros", name, message)
        return self._finish(name, reading.values[cells.codes])

    def _finish(self, name: str, values: NDArray) -> pd.Series:
        if values.dtype.kind == "M" and self.options.missing:
            listed_dates = dates.parse_dates(pa.array(self.options.missing, pa.string()))[0]
            values = np.where(np.isin(values, listed_dates), np.datetime64("NaT"), values)
        if values.dtype.kind not in "fi":
            return pd.Series(values, copy=False)
        if len(self._missing_values) and (missing := np.isin(values, self._missing_values)).any():
            values = np.where(missing, np.nan, values)
        if (infinite := np.isinf(values)).any():
            self._warn(
                "infinite",
                name,
                f"{name!r} is infinite in {self.table.where(infinite)}, which is read as "
                "missing. Put a finite number there to keep it.",
            )
            values = np.where(infinite, np.nan, values)
        if are_whole(values[:100]) and are_whole(values):
            values = values.astype(np.int64, copy=False)
        return pd.Series(values, copy=False)

    def _note_missing(
        self, name: str, counts: Mapping[str, int], among_labels: bool = False
    ) -> None:
        """Record the spellings that were taken as missing, given the rows of each."""
        usual = numbers.MISSING_NUMBERS - numbers.spellings(self.options.missing) - {""}
        rows: Counter[str] = Counter()
        for spelling, count in counts.items():
            if spelling.strip().lower() in usual:
                rows[spelling.strip().lower()] += int(count)
        if not rows:
            return
        doubtful = rows.keys() if among_labels else rows.keys() & _MAY_MEAN_ZERO
        share = _MUCH_OF_LABELS if among_labels and rows.keys() != {"?"} else _MUCH_OF_COLUMN
        n_doubtful = min(sum(rows[spelling] for spelling in doubtful), self.table.n_rows)
        message = f"In {name!r}, {first_few(sorted(map(str.upper, rows)))} is read as missing"
        remedy = "it under read.not_missing" if among_labels else "the column under categorical"
        if n_doubtful < max(_FEWEST_ROWS_WARNED, share * self.table.n_rows):
            message += f". If it is a label, list {remedy}."
            self.table.checks.append(guess("missing", message, name))
            return
        message += f" in {n_doubtful / self.table.n_rows:.0%} of the rows. "
        if among_labels:
            message += (
                f"If it is a label, such as 'none', list {remedy}; if not, under read.missing."
            )
        else:
            message += "If it means 0, write 0; if not, list it under read.missing."
        self._warn("missing", name, message)

    def _note_spellings(self, name: str, kept: list[str | None], merged: list[list[str]]) -> None:
        if merged:
            shown = "; ".join(first_few(spellings, 4) for spellings in merged[:3])
            self._warn(
                "merged_labels",
                name,
                f"In {name!r}, different spellings of {counted(merged, 'label')} are merged: "
                f"{shown}. Set read.merge_labels to false to keep them apart.",
            )
        known = set(kept)
        if dotted := [
            label for label in kept if label and label[-1] == "." and label[:-1] in known
        ]:
            self._warn(
                "similar_labels",
                name,
                f"In {name!r}, {first_few([dotted[0], dotted[0][:-1]])} differ only by a full stop "
                "and are kept apart. Correct the cells if they are one label.",
            )

    def _warn(self, check: str, name: str, message: str) -> None:
        self.table.checks.append(Check(check, name, message))


def are_whole(values: NDArray) -> bool:
    return bool(((np.abs(values) < _LARGEST_EXACT_WHOLE) & (values == np.rint(values))).all())


def _are_digits(cells: Spellings) -> bool:
    return bool(matches(cells.text, "[0-9]+")[cells.filled].all())
