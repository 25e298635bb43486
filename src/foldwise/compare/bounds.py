"""Setting an interval against a bound, as `require` and `--max-drop` do."""

from enum import StrEnum
from math import isfinite, nan

from foldwise.compare.context import DatasetContext
from foldwise.compare.inference.contrasts import ROUNDING
from foldwise.compare.records import Record
from foldwise.score.metrics import Scale
from foldwise.stats.binomial import binomial_interval


class Status(StrEnum):
    PASSED = "passed"
    NOT_SHOWN = "not shown"
    FAILED = "failed"


def at_least(bound: float, lower: float, upper: float) -> Status:
    """Whether the whole interval reaches the bound, or none of it. NaN shows nothing."""
    if lower >= bound:
        return Status.PASSED
    return Status.FAILED if upper < bound else Status.NOT_SHOWN


def at_most(bound: float, lower: float, upper: float) -> Status:
    return at_least(-bound, -upper, -lower)


def estimate_and_ends(row: Record) -> list[float]:
    """`estimate`, `lower` and `upper`, with NaN for null."""
    return [nan if row.get(key) is None else row[key] for key in ("estimate", "lower", "upper")]


def with_width(row: Record, metric: Scale, context: DatasetContext) -> Record:
    """A row of estimates whose interval does not take a score that never varied for certain.

    A kind of row that the data lacks can still have a share up to the binomial bound of 0 cases.
    That moves a bounded metric by as much of its range, and any other by an unknown amount.
    """
    estimate, lower, upper = estimate_and_ends(row)
    if not upper - lower <= ROUNDING * abs(estimate):
        return row
    lowest, highest = metric.range
    if not isfinite(highest - lowest):
        return row | {"lower": nan, "upper": nan}
    rows = max(min(context.n_tested, default=1), 1)
    margin = (highest - lowest) * binomial_interval(0, rows, context.comparison.confidence)[1]
    return row | {"lower": max(estimate - margin, lowest), "upper": min(estimate + margin, highest)}


def in_own_units(value: float, span: float) -> str:
    """The remedy for a number that is out of a metric's range, perhaps as a percentage."""
    if span <= 2 and 1 <= abs(value) < 100:
        return f"For {value:g}%, write {value / 100:g}."
    return "Give it in the metric's own units."
