"""Names, lists and numbers as the report writes them."""

import math
import re
from collections.abc import Iterable
from statistics import median_low

from foldwise.config import statistical_tests
from foldwise.wording import numbers_for

DASH = "–"

TESTS = {name: test.title for name, test in statistical_tests.TESTS.items()}
ADJUSTMENTS = {
    "holm": "Holm's method",
    "bh": "Benjamini and Hochberg's method",
    "bonferroni": "Bonferroni's method",
}

# XML forbids most of these, even escaped.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def digits_for(values: Iterable[float | None]) -> str:
    """One format for a column. A diverged model's value does not cost the others their digits."""
    sizes = [abs(value) for value in values if value]
    usual = median_low(sizes) if sizes else 0
    return numbers_for(size for size in sizes if size <= 100 * usual or size <= 1)


def figure(value: float | None, digits: str) -> str:
    """A number with a true minus sign, or a dash for null."""
    if value is None or math.isnan(value):
        return DASH
    text = format(value, "z" + (".2e" if abs(value) >= 1e9 else digits))
    return text.replace("-", "−")


def interval(lower: float | None, upper: float | None, digits: str) -> str:
    if lower is None or upper is None:
        return ""
    return f"{figure(lower, digits)} to {figure(upper, digits)}"


def p_value(p: float | None) -> str:
    if p is not None and p < 0.001:
        return "<0.001"
    return figure(p, ".3f" if p is not None and p < 0.1 else ".2f")


def probability(p: float | None) -> str:
    """Never 0% or 100%, which no evidence gives."""
    if p is None:
        return DASH
    return "<1%" if p < 0.01 else ">99%" if p > 0.99 else f"{p:.0%}"
