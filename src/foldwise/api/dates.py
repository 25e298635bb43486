"""The dates in `X`, and whether given splits follow them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from foldwise.checks.inspection import words_of
from foldwise.domain import Check, Ints

_FEWEST_DATES = 3
_BIRTH = frozenset({"birth", "birthdate", "birthday", "born", "dob"})  # no time of observation


def dates_in(X: Any) -> dict[str, pd.DatetimeIndex]:
    """The columns and index levels that give each row a date."""
    frame = X.to_pandas() if hasattr(X, "to_pandas") else X
    if not isinstance(frame, pd.DataFrame):
        return {}
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    timed = frame.loc[:, [dtype.kind in "MO" for dtype in frame.dtypes]]
    by_name: dict[str, pd.DatetimeIndex] = {}
    for values in [*(column for _, column in timed.items()), *levels]:
        name = "the index" if values.name is None else str(values.name)
        if isinstance(values.dtype, pd.PeriodDtype):
            values = pd.PeriodIndex(values).to_timestamp()
        is_date = pd.api.types.infer_dtype(values) in ("datetime64", "datetime", "date")
        if is_date and _BIRTH.isdisjoint(words_of(name)):
            dates = pd.DatetimeIndex(pd.to_datetime(values, errors="coerce", utc=True))
            if not dates.hasnans and dates.nunique() >= _FEWEST_DATES:
                by_name[name] = dates.tz_localize(None)
    return by_name


def ranks(dates: pd.DatetimeIndex) -> Ints:
    return np.unique(dates, return_inverse=True)[1]


def against_dates(
    dates: dict[str, pd.DatetimeIndex], pairs: Sequence[tuple[Ints, Ints]]
) -> list[Check]:
    """Sorted rows that are cut in the middle of a date still follow the dates."""
    late = {
        name: sum(values[train].max() > values[test].min() for train, test in pairs)
        for name, values in dates.items()
    }
    if not late or not all(late.values()):
        return []
    name, values = next(iter(dates.items()))
    message = (
        f"{name!r} holds dates from {values.min().date()} to {values.max().date()}, and "
        f"{late[name]:,} of the {len(pairs):,} splits train on later rows than they test. If the "
        "model is meant to forecast, its scores are too good. Sort the rows by date, since "
        "TimeSeriesSplit goes by their order, or give splits by date."
    )
    return [Check("time_ignored", name, message, undermines=True)]
