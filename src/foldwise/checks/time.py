"""Shuffled splits of rows that have an order in time."""

from collections.abc import Iterator

from foldwise.checks.inspection import Finding, Inspection, words_of
from foldwise.checks.remedies import SCHEME

_FEWEST_DATES = 3
_BIRTH = frozenset({"birth", "birthdate", "birthday", "born", "dob"})  # no time of observation


def time_ignored(data: Inspection) -> Iterator[Finding]:
    times = data.rows.times
    if times is not None and data.shuffles:
        yield Finding(
            None,
            f"The rows have {times.max() + 1:,} distinct times, but the scheme "
            f"{data.resampling.scheme} trains on later rows than it tests. If the model is "
            f"meant to forecast, its scores are too good: set {SCHEME} to temporal.",
        )


def undeclared_time(data: Inspection) -> Iterator[Finding]:
    if data.rows.times is not None or not data.shuffles:
        return
    for column in data.dataset.schema.columns:
        if column.kind != "date" or not _BIRTH.isdisjoint(words_of(column.name)):
            continue
        dates = data.dataset.frame[column.name]
        if dates.nunique() >= _FEWEST_DATES:
            yield Finding(
                column.name,
                f"{column.name!r} holds dates from {dates.min().date()} to {dates.max().date()}, "
                "and the splits train on later rows than they test. If the model is meant to "
                "forecast, its scores are too good: name the column as `time` (--time).",
            )
