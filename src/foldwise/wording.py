"""Phrases and numbers that messages, the terminal and the report share."""

import math
import re
from collections.abc import Iterable, Mapping, Sized
from typing import Any

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Users' text must not steer the terminal."""
    return _CONTROL.sub(lambda control: repr(control[0])[1:-1], str(text))


def counted(items: Sized | int, noun: str) -> str:
    count = len(items) if isinstance(items, Sized) else items
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(phrases: Iterable[str]) -> str:
    *most, last = list(phrases) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def describe_dataset(facts: Mapping[str, Any]) -> str:
    """From a row of `tables/datasets`, with None for null."""
    kind = f"{facts['classes']} classes" if facts["classes"] else "regression"
    positive = f", positive: {facts['positive']}" if facts["positive"] is not None else ""
    return (
        f"{counted(facts['rows'], 'row')}, {counted(facts['features'], 'feature')}, "
        f"target {facts['target']!r} ({kind}{positive}); {describe_scheme(facts)}"
    )


def describe_scheme(facts: Mapping[str, Any]) -> str:
    folds, repeats, groups = facts["folds"], facts["repeats"], facts["groups"]
    times = f"{repeats} x " if repeats > 1 else ""
    words = {
        "kfold": f"{times}{folds}-fold cross-validation",
        "holdout": f"{repeats} holdouts" if repeats > 1 else "one holdout",
        "loo": "leave one group out" if groups else "leave-one-out",
        "temporal": f"{folds} test periods, each trained on its past",
        "predefined": f"{folds} predefined folds" if folds > 1 else "one predefined test set",
    }[facts["scheme"]]
    return f"{words} over {groups:,} groups" if groups else words


def numbers_for(values: Iterable[float | None]) -> str:
    """One format for a column of numbers, with three significant digits for the smallest."""
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    if not sizes or (max(sizes) <= 1 and max(sizes) >= 0.1):
        return ".3f"
    if max(sizes) >= 1e9 or max(sizes) < 1e-4:
        return ".2e"
    smallest = max(min(sizes), max(sizes) / 100)
    return f",.{max(0, 2 - math.floor(math.log10(smallest)))}f"


def number(value: float | None, digits: str) -> str:
    return "-" if value is None or math.isnan(value) else format(value, digits)
