"""One column's cells read as numbers, dates or times, with the cells that would not be."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foldwise.config.dataset import ReadOptions
from foldwise.domain import Check
from foldwise.errors import KeyedError
from foldwise.read.cells import dates, numbers
from foldwise.read.messages import quoted
from foldwise.read.raw import Mask, RawTable, guess, matches

MARK_NAMES = {".": "point", ",": "comma"}
_FEW_WORDS = 3
_FEW_STRAYS = 0.1
_DWARFING = 5


@dataclass
class Reading:
    """One way to read a column. Arrays have an entry per distinct spelling."""

    kind: str  # in the plural, for messages
    values: NDArray
    stray: Mask
    checks: list[Check] = field(default_factory=list)
    error: KeyedError | None = None  # to be raised if this reading is chosen
    day_first: bool | None = None
    is_assumed: bool = False  # whether nothing in the column itself shows this reading


class Spellings:
    """The distinct spellings in a column of text."""

    def __init__(self, table: RawTable, name: str, options: ReadOptions) -> None:
        self.table, self.name, self.options = table, name, options
        self.typed, self.codes = table.columns[name].distinct()
        self.text = pc.utf8_trim_whitespace(self.typed)
        if not pc.all(pc.string_is_ascii(self.text), min_count=0).as_py():
            self.text = pc.replace_substring_regex(self.text, "[\u00a0\u202f]", " ")
        markers = numbers.missing_spellings(numbers.MISSING_NUMBERS, options)
        is_missing = pc.is_in(pc.utf8_lower(self.text), pa.array(sorted(markers), self.text.type))
        self.markers: list[str] = self.text.filter(is_missing).to_pylist()
        self.filled = ~is_missing.to_numpy(zero_copy_only=False)
        self.text = pc.if_else(is_missing, None, self.text)

    @cached_property
    def counts(self) -> NDArray:
        return np.bincount(self.codes, minlength=len(self.text))

    @cached_property
    def has_digits(self) -> bool:
        return bool(matches(self.text, r"(?s).*\p{Nd}.*").any())

    def examples(self, chosen: Mask) -> list[str]:
        return self.text.take(np.flatnonzero(chosen)[:6]).to_pylist()

    def share(self, reading: Reading) -> float:
        """How many of the filled cells the reading explains."""
        return 1 - self.counts[reading.stray].sum() / max(self.counts[self.filled].sum(), 1)

    def fits(self, reading: Reading) -> bool:
        """Whether the column is of this kind, but for a few stray words at most."""
        words, values = reading.stray.sum(), (self.filled & ~reading.stray).sum()
        if self.share(reading) >= 1 - _FEW_STRAYS:
            return True
        needed = 3 * words if self.share(reading) >= 0.5 else 10
        return bool(words <= _FEW_WORDS and values > needed)

    def as_numbers(self, was_whole: bool = False) -> Reading:
        text, stored = self.text, np.full(len(self.text), np.nan)
        if (in_sheet := self.table.columns[self.name].numbers) is not None:
            known = ~np.isnan(in_sheet)
            stored[self.codes[known]] = in_sheet[known]
            text = pc.if_else(np.isnan(stored), text, None)
        unsure = self._unsure_after_training(text)
        # Programs write 1.075 whatever the training file had, but 1,075 follows that file.
        has_commas = unsure.any() and matches(text, ".*,.*")[unsure].any()
        reading = self._parse_numbers(text, "," if has_commas else self.options.decimal)
        if unsure.any():
            reading.checks.append(self._assumed_mark(unsure, reading))
        reading.values = np.where(np.isnan(stored), reading.values, stored)
        reading.values[~self.filled] = np.nan
        reading.stray = self.filled & np.isnan(reading.values)
        if not (self.options.decimal or self.table.decimal or reading.error):
            self._question_points(text, reading, was_whole)
        self._note_percentages(text, reading)
        return reading

    def _unsure_after_training(self, text: pa.Array) -> Mask:
        """After training with a decimal comma, the cells that nothing in new data settles."""
        table = self.table
        is_open = table.comma_in_training and not (self.options.decimal or table.decimal)
        if not is_open or numbers.shown_mark(text):
            return np.zeros(len(text), bool)
        return matches(text, ".*[.,].*") & matches(text, numbers.PATTERNS[","])

    def _assumed_mark(self, unsure: Mask, reading: Reading) -> Check:
        message = (
            f"In {self.name!r}, {quoted(self.examples(unsure)[0])} is read as "
            f"{reading.values[unsure][0]:g}. The training data had a decimal comma, and "
            f"{self.table.file} does not show its decimal mark. Set read.decimal to '.' or ','."
        )
        return Check("assumed_decimal", self.name, message)

    def _question_points(self, text: pa.Array, reading: Reading, was_whole: bool) -> None:
        """Flag cells such as 2.500, which may mean 2,500 where no decimal mark shows."""
        beside_commas = self.table.separator in (",", None)
        if beside_commas and not was_whole:
            return
        points = pc.match_substring(text, ".").fill_null(False).to_numpy(zero_copy_only=False)
        points = points & ~reading.stray
        if not points.any() or numbers.shown_mark(text):
            return
        bare = np.abs(reading.values[self.filled & ~reading.stray & ~points])
        # A program that pads 2.500 would not write 950, and 950 is far from 3.447.
        is_odd = len(bare) and (
            matches(text, ".*0")[points].any()
            or bare.max() > _DWARFING * np.abs(reading.values[points]).max()
        )
        if is_odd or (was_whole and (reading.values[points] % 1).any()):
            reading.error = self._unsure_mark(points)
        elif not beside_commas:
            reading.checks.append(decimal_guess("."))

    def _note_percentages(self, text: pa.Array, reading: Reading) -> None:
        percent = pc.ends_with(text, "%").fill_null(False).to_numpy(zero_copy_only=False)
        if percent.any() and (bare := ~percent & (np.abs(reading.values) > 1)).any():
            message = (
                f"In {self.name!r}, {quoted(self.examples(percent)[0])} is read as a fraction, "
                f"but {quoted(self.examples(bare)[0])} as written. Put % in all cells or in none."
            )
            reading.checks.append(Check("mixed_units", self.name, message))

    def _unsure_mark(self, unsure: Mask) -> KeyedError:
        return KeyedError(
            f"In column {self.name!r} of {self.table.file}, {quoted(self.examples(unsure)[0])} "
            "may have a decimal mark or a thousands mark. Give the decimal mark: '.' or ','.",
            "read.decimal",
        )

    def _parse_numbers(self, text: pa.Array, option: str | None) -> Reading:
        table = self.table
        expected = option or table.decimal or (None if table.separator == ";" else ".")
        if expected == "." and (plain := numbers.plain_numbers(text)) is not None:
            return Reading("numbers", plain.to_numpy(zero_copy_only=False), self.filled)
        if not self.has_digits:
            return Reading("numbers", np.full(len(text), np.nan), self.filled)
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\0", "")
        shown = numbers.shown_mark(text)
        mark = option or shown or table.decimal or "."
        reading = Reading("numbers", numbers.parse_numbers(text, mark), self.filled)
        if shown and shown != mark:
            reading.values = numbers.parse_numbers(text, shown)
            reading.error = KeyedError(
                f"Column {self.name!r} of {table.file} has a decimal {MARK_NAMES[shown]}, not a "
                f"{MARK_NAMES[mark]}. Change the option or leave it out.",
                "read.decimal",
            )
        if option:
            return reading
        parsed = ~np.isnan(reading.values)
        commas, points = (parsed & matches(text, f".*[{sign}].*") for sign in ",.")
        unsure = commas & (table.separator != ",") | points & (table.separator == ";")
        if table.decimal:  # between commas, a quoted "1,2" may be a list and proves little
            unsure = points & (table.decimal == table.separator == ",")
        if not shown and unsure.any():
            reading.error = self._unsure_mark(unsure)
        elif commas.any() or (mark == "," and points.any()):
            reading.checks.append(decimal_guess(mark))
            if mark == "," and not shown and _dwarfed(reading.values, commas, parsed & ~commas):
                reading.error = KeyedError(
                    f"{quoted(self.examples(commas)[0])} in column {self.name!r} of {table.file} "
                    "looks like thousands, but other columns have a decimal comma. Remove the "
                    "thousands marks, or give ',' as the decimal mark.",
                    "read.decimal",
                )
        return reading

    def as_dates(self, usual_order: bool | None) -> Reading:
        """`usual_order` is the day order to take where the cells do not show one."""
        by_day, by_month = dates.parse_dates(self.text)
        only_day = (~np.isnat(by_day) & np.isnat(by_month)).sum()
        only_month = (np.isnat(by_day) & ~np.isnat(by_month)).sum()
        differ = ~np.isnat(by_day) & ~np.isnat(by_month) & (by_day != by_month)
        shown = bool(only_day >= only_month) if only_day or only_month else None
        dotted = True if differ.any() and matches(self.text, r"\d+\..*")[differ].all() else None
        if dotted and usual_order is False:  # each speaks against the other
            dotted = usual_order = None
        orders = (self.options.day_first, shown, usual_order, dotted)
        day_first = next((order for order in orders if order is not None), None)
        values = by_month if day_first is False else by_day
        reading = Reading("dates", values, self.filled & np.isnat(values))
        if dates.doubtful_years(self.text):
            message = (
                f"In {self.name!r}, dates such as {quoted(self.examples(self.filled)[0])} are read "
                "as ending in the year. If they end in the day, write them as 2024-01-31."
            )
            reading.checks.append(Check("short_year", self.name, message))
        if shown is None and not differ.any():
            return reading
        reading.day_first = day_first
        where = f"{self.name!r} of {self.table.file}"
        if day_first is None:
            reading.error = KeyedError(
                f"In column {where}, {quoted(self.examples(differ)[0])} may have the day or the "
                "month first. Set true for day first, or false for month first.",
                "read.day_first",
            )
        elif shown not in (None, day_first):
            reading.values = by_day if shown else by_month
            reading.stray = self.filled & np.isnat(reading.values)
            reading.error = KeyedError(
                f"Column {where} has dates with the {'day' if shown else 'month'} first. "
                "Change the option or leave it out.",
                "read.day_first",
            )
        elif self.options.day_first is None:
            message = (
                f"Dates in {self.name!r} are read with the {'day' if day_first else 'month'} "
                "first. Set read.day_first if that is wrong."
            )
            reading.checks.append(guess("day_first", message, self.name))
            reading.is_assumed = shown is None
        return reading

    def as_times(self) -> Reading:
        values = dates.parse_clocks(self.text)
        return Reading("times", values, self.filled & np.isnat(values))


def _dwarfed(values: NDArray, marked: Mask, bare: Mask) -> bool:
    """Whether the marked values are tiny: 1,360 beside 955 and 870 is more likely 1360."""
    if bare.sum() < 3 or not marked.any():
        return False
    return bool(np.abs(values[bare]).min() > _DWARFING * np.abs(values[marked]).max())


def decimal_guess(mark: str) -> Check:
    other = MARK_NAMES["." if mark == "," else ","]
    return guess(
        "decimal",
        f"Numbers are read with a decimal {MARK_NAMES[mark]}, and any {other} in them as a "
        "thousands mark. Set read.decimal if that is wrong.",
    )
