"""How often prediction intervals hold the actual value, and how wide they are."""

from typing import Any

import numpy as np

from foldwise.domain import Predictions, Rows


def coverage_of(rows: Rows, found: Predictions) -> dict[str, Any]:
    """Over all test rows, with their weights. Infinite intervals leave the mean width null."""
    lower, upper, tested = found.columns["lower"], found.columns["upper"], rows.take(found.row)
    widths, holds = upper - lower, (lower <= tested.y) & (tested.y <= upper)
    is_bounded = bool(np.isfinite(widths).all())
    return {
        "rows": len(np.unique(found.row)),
        "coverage": float(np.average(holds, weights=tested.weights)),
        "mean_width": float(np.average(widths, weights=tested.weights)) if is_bounded else None,
        "note": None if is_bounded else "Too few training rows to bound intervals at this level.",
    }
