"""Numbers and names as they stand in a verdict."""

from collections.abc import Sequence
from math import floor, log10

from foldwise.wording import listed

_MOST_NAMES = 6


def names(models: Sequence[str]) -> str:
    shown = list(models)
    if len(shown) > _MOST_NAMES:
        shown[_MOST_NAMES - 1 :] = [f"{len(shown) - _MOST_NAMES + 1} others"]
    return listed(shown)


def agree(models: Sequence[str], singular: str, plural: str) -> str:
    """The names, and the verb that fits their number."""
    return f"{names(models)} {singular if len(models) == 1 else plural}"


def number(value: float, digits: int = 3) -> str:
    if value == 0 or not 1e-4 <= abs(value) < 1e12:
        return f"{value + 0.0:.{digits}g}"
    return f"{value:,.{max(digits - 1 - floor(log10(abs(value))), 0)}f}"


def points(value: float) -> str:
    """Hundredths, to one decimal unless that would hide the value."""
    hundredths = 100 * round(value, 12) + 0.0
    return number(hundredths, 1) if 0 < abs(hundredths) < 0.095 else f"{hundredths:.1f}"


def p_text(p_value: float, alpha: float) -> str:
    """With enough digits to show on which side of alpha it lies."""
    if p_value < 0.001:
        return "p < 0.001"
    digits = next((d for d in (2, 3, 4) if abs(float(f"{p_value:.{d}g}") - alpha) > 1e-12), 5)
    return f"p = {p_value:.{digits}g}"
