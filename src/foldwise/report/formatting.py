"""Numbers and text as the report's tables write them."""

import re
from collections.abc import Mapping
from typing import Any

from foldwise.wording import NumberStyle, chance_text, p_digits

DASH = "–"

# XML forbids most of these, even escaped.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def figure(value: float | None, style: NumberStyle) -> str:
    """A number with a true minus sign, or a dash for null."""
    return style.value(value).replace("-", "−") or DASH


def difference(value: float | None, style: NumberStyle) -> str:
    """A difference as text. Percentage points take no percent sign."""
    return style.number(value).replace("-", "−") or DASH


def interval(row: Mapping[str, Any], style: NumberStyle) -> str:
    return style.interval(row).replace("-", "−")


def count(value: float | None) -> str:
    return figure(value, NumberStyle(0))


def p_value(p: float | None, confidence: float) -> str:
    return DASH if p is None else p_digits(p, 1 - confidence)


def probability(p: float | None) -> str:
    return DASH if p is None else chance_text(p)
