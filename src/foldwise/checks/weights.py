"""Weights that leave a class, or most of the rows, out of the scores."""

from collections.abc import Iterator

import numpy as np

from foldwise.checks.inspection import Finding, Inspection
from foldwise.checks.remedies import listing

_FEWEST_EFFECTIVE_ROWS = 100
_SKEWED_SHARE = 0.25  # effective rows, as a share of those that have any weight


def weightless_class(data: Inspection) -> Iterator[Finding]:
    rows = data.rows
    if rows.weights is None or not rows.classes:
        return
    totals = np.bincount(rows.y, rows.weights, rows.n_classes)
    if names := [rows.classes[code] for code in np.flatnonzero(totals == 0)]:
        is_one_left = np.count_nonzero(totals) == 1
        effect = "always answering the one other class is perfect" if is_one_left else None
        yield Finding(
            data.dataset.role_columns["weight"][0],
            f"Every row of class {listing(names)} has weight 0, so "
            f"{effect or 'no score counts those rows'}. Give them weights above 0.",
            undermines=is_one_left,
        )


def skewed_weights(data: Inspection) -> Iterator[Finding]:
    """Find weights that leave few effective rows, by Kish's formula."""
    if (weights := data.rows.weights) is None:
        return
    effective = 1 / np.square(weights / weights.sum()).sum()
    if effective < min(_FEWEST_EFFECTIVE_ROWS, _SKEWED_SHARE * np.count_nonzero(weights)):
        yield Finding(
            data.dataset.role_columns["weight"][0],
            f"A few rows hold most of the weight, so the {data.n:,} rows tell only as much as "
            f"{effective:.0f} rows of equal weight. The estimates are rough, and their intervals "
            "can be too narrow. Add rows, or cap the largest weights.",
        )
