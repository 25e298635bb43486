"""Dates and durations in Stata, SPSS and SAS: numbers, which only their display format marks.

pyreadstat knows few of the formats, and wraps a duration at 24 hours.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldwise.domain import Floats

_DAY = 86_400
_LONGEST_DURATION = 3650 * _DAY  # a larger value under a clock's format is a date and time
_LONGEST_SPAN = 10_000 * 366 * _DAY
_ORIGINS = {"Stata": "1960-01-01", "SAS": "1960-01-01", "SPSS": "1582-10-14"}


class _Unit(NamedTuple):
    seconds: float = 1
    per_year: int = 0  # for units of the calendar, whose length varies
    is_clock: bool = False
    is_day: bool = False


_DAYS, _SECONDS, _CLOCK = _Unit(_DAY, is_day=True), _Unit(), _Unit(is_clock=True)
_WIDTH = r"\d*\.?\d*"
_FORMATS = {
    "Stata": {
        r"%-?t[cC]([Hh][Hh]|MM|SS|[AaPp]\.?[Mm]|[s:._!])+": _Unit(0.001, is_clock=True),
        r"%-?t[cC].*": _Unit(0.001),
        r"%-?t?d.*": _DAYS,
        r"%-?tw.*": _Unit(per_year=52),
        r"%-?tm.*": _Unit(per_year=12),
        r"%-?tq.*": _Unit(per_year=4),
        r"%-?th.*": _Unit(per_year=2),
    },
    "SPSS": {
        rf"([AEJS]?DATE|QYR|MOYR|WKYR){_WIDTH}": _Unit(is_day=True),
        rf"(DATETIME|YMDHMS){_WIDTH}": _SECONDS,
        rf"[DM]?TIME{_WIDTH}": _CLOCK,
    },
    "SAS": {
        r"(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]"
        rf"|JULIAN|([BE]|IS)8601DA|NLDATE[A-Z]*|EURDF(DD|DE|MY)){_WIDTH}": _DAYS,
        r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|([BE]|IS)8601(D[NTXZ]|LX)"
        rf"|NLDATM[A-Z]*|EURDFDT){_WIDTH}": _SECONDS,
        rf"(TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|([BE]|IS)8601(T[MXZ]|LZ)|NLTIME){_WIDTH}": _CLOCK,
    },
}


def as_times(values: Floats, form: str, program: str) -> NDArray | None:
    """Dates or durations, or None if the format shows a number. OverflowError if out of range."""
    units = (unit for pattern, unit in _FORMATS[program].items() if re.fullmatch(pattern, form))
    if (unit := next(units, None)) is None:
        return None
    missing = np.isnan(values)
    counts = np.where(missing, 0, values)
    seconds = counts * (366 * _DAY / unit.per_year if unit.per_year else unit.seconds)
    if (largest := np.abs(seconds).max(initial=0)) > _LONGEST_SPAN:
        raise OverflowError
    if unit.per_year:
        years, parts = np.divmod(np.floor(counts).astype(np.int64), unit.per_year)
        step = np.timedelta64(7, "D") if unit.per_year == 52 else 12 // unit.per_year
        times = (np.datetime64("1960-01") + 12 * years + parts * step).astype("M8[us]")
    else:
        whole, fraction = np.divmod(seconds // _DAY * _DAY if unit.is_day else seconds, 1)
        times = whole.astype("m8[s]") + np.rint(fraction * 1e6).astype("m8[us]")
        if not unit.is_clock or largest > _LONGEST_DURATION:
            times = np.datetime64(_ORIGINS[program]) + times
    times[missing] = "NaT"
    return times
