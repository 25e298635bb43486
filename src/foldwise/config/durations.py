"""Lengths of time: a duration such as 14d for dates, or else a number in the column's own units."""

import re
from math import inf
from typing import Annotated, Any

from pydantic import BeforeValidator

_SECONDS = {
    "s sec second": 1,
    "min minute": 60,
    "h hr hour": 3_600,
    "d day": 86_400,
    "w wk week": 7 * 86_400,
}
_MONTHS = {"mo month": 1, "y yr year": 12}
_MOST_MONTHS = 12_000


def seconds_in(duration: str) -> float:
    if (seconds := _amount(duration, _SECONDS)) is None:
        raise ValueError(
            f"{duration!r} is not a duration. Write a number with s, min, h, d or w, such as 14d. "
            "Give months and years in days."
        )
    return seconds


def months_in(duration: str) -> float | None:
    """None unless it is written in calendar months or years."""
    return _amount(duration, _MONTHS)


def as_text(length: float | str) -> str:
    return length.replace(" ", "") if isinstance(length, str) else f"{length:.15g}"


def _amount(duration: str, units: dict[str, int]) -> float | None:
    if match := re.fullmatch(r"\s*(\d*\.?\d+)\s*([a-z]+?)s?\s*", duration.lower()):
        for names, size in units.items():
            if match[2] in names.split():
                return float(match[1]) * size
    return None


def _checked_length(given: Any) -> float | str:
    length: float | str = str(given)
    try:
        amount: float | None = float(length)
        length = float(length)
    except ValueError:
        amount = months_in(str(given))
        if amount is not None and not (amount.is_integer() and amount <= _MOST_MONTHS):
            raise ValueError("Give a whole number of months, up to 1,000 years.") from None
        amount = _amount(str(given), _SECONDS) if amount is None else amount
    if amount is None:
        raise ValueError(
            f"{given!r} is not a duration. Write a number with s, min, h, d, w, mo or y, "
            "such as 14d."
        )
    if not 0 < amount < inf:
        raise ValueError("Give a length of time above 0.")
    return length


Length = Annotated[float | str, BeforeValidator(_checked_length)]
