"""The rows' times as numbers, and going back in time by a length from the config."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from foldwise.config.durations import months_in, seconds_in
from foldwise.domain import Floats, Ints
from foldwise.errors import KeyedError

_DAY = 86_400


@dataclass(frozen=True)
class Clock:
    times: Floats  # the distinct ones in order: seconds since 1970, or the column's own numbers
    rank: Ints  # each row's position in `times`
    has_dates: bool

    @classmethod
    def of(cls, roles: Mapping[str, NDArray]) -> Self:
        has_dates = "time_seconds" in roles
        values = roles["time_seconds" if has_dates else "time_values"]
        ranks = roles["times"]  # with holes, where these are only some of the dataset's rows
        is_present, times = np.bincount(ranks) > 0, np.zeros(int(ranks.max()) + 1)
        times[ranks] = values
        return cls(times[is_present], (is_present.cumsum() - 1)[ranks], has_dates)

    @property
    def of_rows(self) -> Floats:
        return self.times[self.rank]

    @property
    def rounding(self) -> float:
        """Two times that differ by less are the same: 0.3 - 0.1 is not quite 0.2."""
        return 8 * float(np.spacing(np.abs(self.times[[0, -1]]).max()))

    def earlier(self, times: Floats, length: float | str, key: str, count: int = 1) -> Floats:
        """The times, less `count` times the length. `key` is the config's key for the length."""
        name = key.rpartition(".")[2].removesuffix("s")
        if not isinstance(length, str):
            if self.has_dates:
                raise KeyedError(
                    f"The time column holds dates, so the {name} needs a unit, such as "
                    f"{length:g}d for days.",
                    key,
                )
            return times - count * length
        if not self.has_dates:
            raise KeyedError(
                f"The time column holds numbers, so the {name} {length!r} must be a plain number "
                "in the column's own units.",
                key,
            )
        if (months := months_in(length)) is not None:
            return _months_earlier(times, count * int(months))
        return times - count * seconds_in(length)

    def require_one_scale(self, key: str) -> None:
        """Refuse times that only a second column tells apart, such as a year and a week."""
        if not np.diff(self.times).all():
            raise KeyedError(
                "Several time columns give the order of the rows, but not how far apart they are. "
                "Name one column of dates or numbers as `time`.",
                key,
            )

    def as_text(self, time: float) -> str:
        if not self.has_dates:
            return f"{time:.15g}"
        moment = np.datetime64(round(time), "s")
        return str(np.datetime_as_string(moment, "s" if (self.times % _DAY).any() else "D"))


def _months_earlier(seconds: Floats, months: int) -> Floats:
    """The same day of an earlier month. The last day of a month leads to a last day."""
    days, time_of_day = np.divmod(seconds, _DAY)
    date = days.astype(np.int64).astype("datetime64[D]")
    month = date.astype("datetime64[M]")
    first, last = (month - months).astype(date.dtype), (month - months + 1).astype(date.dtype) - 1
    is_last = (date + 1).astype(month.dtype) != month
    earlier = np.where(is_last, last, np.minimum(first + (date - month.astype(date.dtype)), last))
    return earlier.astype(np.int64) * float(_DAY) + time_of_day
