"""Dates and times of day as people spell them."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foldwise.read.raw import matches

Dates = NDArray[np.datetime64]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_TIME = r"(?:(?:t|,? +)\d{1,2}[:.]\d\d[\d:.]*(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?))?)?"
_YEAR_FIRST = rf"\d{{4}}[-/.]\d{{1,2}}[-/.]\d{{1,2}}{_TIME}|(?:19|20)\d\d[-/](?:0\d|1[0-2])"
# With points and a short year, only dd.mm.yy: 1.2.10 is a version.
_YEAR_LAST = (
    rf"(?:\d{{1,2}}[-/.]\d{{1,2}}[-/.]\d{{4}}|\d{{1,2}}[-/]\d{{1,2}}[-/]\d\d|\d\d\.\d\d\.\d\d)"
    rf"{_TIME}"
)
_NAMED = (
    rf"{_WEEKDAY}(?:{_DAY}[- /]?{_MONTH},?[- /]?|{_MONTH}[- ]{_DAY},?[- ])(?:\d{{4}}|\d\d){_TIME}"
    rf"|{_MONTH}[- ]\d{{4}}|\d{{4}}[- ]{_MONTH}[- ]\d{{1,2}}{_TIME}"
)
_CLOCK = (
    r"\d{3,5}:[0-5]\d:[0-5]\d|"  # a long duration
    r"\d{1,2}(?::[0-5]\d(?::[0-5]\d(?:\.\d+)?)?|\.[0-5]\d\.[0-5]\d)(?: ?[ap]m)?"
)
_BASIC_DAY = r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)"  # ISO 8601's basic form
_BASIC = rf"{_BASIC_DAY}[t _]\d\d[\d:.]*(?:z|[-+][\d:]+)?"
_DATE_OR_CLOCK = re.compile(
    "|".join((_YEAR_FIRST, _YEAR_LAST, _NAMED, _BASIC, _CLOCK)), re.I | re.A
)
_YEAR = r"((?:19|20)\d\d)"
_WEEK = rf"{_YEAR}-?w(\d\d)"
# Months and quarters become their first day. `Jan-20` is how Excel shows a month.
_RESPELLED = [
    (rf"{_BASIC_DAY}($|[t _])", r"\1-\2-\3\4"),
    (r"(\d{4}-\d\d-\d\d)[t _](\d\d)(\d\d)(\d\d)", r"\1t\2:\3:\4"),
    (r"(\d{4}-\d\d-\d\d)[t _](\d\d)(\d\d)", r"\1t\2:\3"),
    (r"(\d{4}-\d\d-\d\dt\d\d)(z?)$", r"\1:00\2"),
    (r"(\d{1,2})\. (\d{1,2})\. (\d{4})", r"\1.\2.\3"),
    (rf"(0?[1-9]|1[0-2])[-/.]{_YEAR}$", r"\2-\1-01"),
    (r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-(\d\d)$", r"1-\1-\2"),
    (rf"q([1-4])[- /]?{_YEAR}$", r"\2q\1"),
    *((rf"{_YEAR}[- /]?q{n + 1}$", rf"\1-{3 * n + 1}-01") for n in range(4)),
]
_FEWEST_UNPADDED_MONTHS = 3
_FIRST_SHORT_YEAR = 69  # as in POSIX: 69 is 1969 and 68 is 2068
_LAST_DAY = r"9999-12-31( (00:00:00|23:59:59)(\.\d{1,6})?)?"
_NO_DATE = np.datetime64("NaT", "us")


def is_date_or_clock(cell: str) -> bool:
    return bool(_DATE_OR_CLOCK.fullmatch(cell))


def are_basic_dates(numbers: NDArray) -> bool:
    """Whether numbers such as 20240131 are all dates."""
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or numbers.min() < 19000101 or numbers.max() > 20991231:
        return False
    days = pa.array(np.unique(numbers).astype(np.int64)).cast(pa.string())
    return not (numbers % 1).any() and not np.isnat(parse_dates(days)[0]).any()


def are_dotted_months(text: pa.Array) -> bool:
    """Whether cells such as 01.2020 are months, though they read as numbers too."""
    cells = _cells_if_all_match(text, rf"(?:0?[1-9]|1[0-2])\.{_YEAR}")
    months = {cell.partition(".")[0] for cell in cells}
    return len(months) >= _FEWEST_UNPADDED_MONTHS or any(month[0] == "0" for month in months)


def doubtful_years(text: pa.Array) -> bool:
    """Whether the two digits read as years are more like days, as in Jan-15 and 23-01-15."""
    pattern = r"(?:[A-Za-z]{3}|\d\d[-/](?:0[1-9]|1[0-2]))[-/](?:0[1-9]|[12]\d|3[01])"
    cells = _cells_if_all_match(text, pattern)
    return len({cell[-2:] for cell in cells}) > len({cell[:3] for cell in cells})


def _cells_if_all_match(text: pa.Array, pattern: str) -> list[str]:
    """The cells, if all match. Trying the first few spares most columns a pass over all."""
    text = text.drop_null()
    all_match = matches(text[:5], pattern).all() and matches(text, pattern).all()
    return text.to_pylist() if all_match else []


def parse_dates(text: pa.Array) -> tuple[Dates, Dates]:
    """The cells read day first and month first; NaT for no date. Zoned times become UTC."""
    text = pc.utf8_lower(text)
    for pattern, usual in _RESPELLED:
        text = pc.replace_substring_regex(text, f"^{pattern}", usual)
    day_first = np.full(len(text), _NO_DATE)
    if (matching := matches(text, _WEEK)).any():
        mondays = pc.replace_substring_regex(text.filter(matching), _WEEK, r"\1 \2 1")
        day_first[matching] = _by_pandas(mondays, "%G %V %u")
    if (matching := matches(text, _YEAR_FIRST)).any():
        day_first[matching] = _year_first(text.filter(matching))
    if (matching := matches(text, _NAMED)).any():
        day_first[matching] = _by_pandas(_with_century(text.filter(matching)), "mixed")
    month_first = day_first.copy()
    if (matching := matches(text, _YEAR_LAST)).any():
        full = _with_century(text.filter(matching))
        for dates, order in ((day_first, r"\3-\2-\1"), (month_first, r"\3-\1-\2")):
            turned = pc.replace_substring_regex(full, r"^(\d+).(\d+).(\d+)", order)
            dates[matching] = _year_first(turned)
    return day_first, month_first


def parse_clocks(text: pa.Array) -> NDArray[np.timedelta64]:
    text = pc.utf8_lower(text)
    clocks = np.full(len(text), np.timedelta64("NaT", "us"))
    matching = matches(text, _CLOCK)
    clocks[matching] = [_since_midnight(cell) for cell in text.filter(matching).to_pylist()]
    return clocks


def _since_midnight(cell: str) -> np.timedelta64:
    parts = cell.rstrip(" apm").split(":" if ":" in cell else ".")
    hours, minutes, seconds = (*map(float, parts), 0.0)[:3]
    if cell.endswith("m"):
        hours = hours % 12 + 12 * cell.endswith("pm")
    return np.timedelta64(round((hours * 3600 + minutes * 60 + seconds) * 1e6), "us")


def _with_century(text: pa.Array) -> pa.Array:
    start = r"^((?:[a-z]+,? )?(?:\d{1,2}[-/.]\d{1,2}[-/.]|\d{1,2}\D{3,}|[a-z.]+.\d{1,2}\D+))"
    for years, century in ((rf"{_FIRST_SHORT_YEAR}|[7-9]\d", "19"), (r"\d\d", "20")):
        text = pc.replace_substring_regex(text, rf"{start}({years})($|[ ,t])", rf"\1{century}\2\3")
    return text


def _year_first(text: pa.Array) -> Dates:
    text = pc.replace_substring_regex(text, r"^(\d+)[/.](\d+)[/.]", r"\1-\2-")
    text = pc.replace_substring_regex(text, r"(?:,? +|t)(\d+)[:.](\d\d)", r" \1:\2")
    text = pc.replace_substring_regex(text, r"( \d+:\d\d)\.", r"\1:")
    worded = matches(text, r".*(?:m|utc|gmt).*")
    dates = np.full(len(text), _NO_DATE)
    dates[~worded] = _by_pandas(text.filter(~worded), "ISO8601")
    dates[worded] = _by_pandas(text.filter(worded), "mixed")
    if (last := matches(text, _LAST_DAY)).any():  # pandas 2 ends in the year 2262
        dates[last] = np.array(text.filter(last).to_pylist(), "datetime64[us]")
    return dates


def _by_pandas(text: pa.Array, form: str) -> Dates:
    cells = pc.utf8_upper(text).to_numpy(zero_copy_only=False)
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    return dates.tz_localize(None).as_unit("us").to_numpy()
