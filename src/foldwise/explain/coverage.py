"""How often prediction intervals hold the actual value, and how wide they are."""

from typing import Any

import numpy as np

from foldwise.domain import Predictions, Rows


def coverage_of(rows: Rows, predictions: Predictions) -> dict[str, Any]:
    """The weighted coverage and mean width. Infinite intervals leave the width null."""
    lower, upper, tested = (
        predictions.columns["lower"],
        predictions.columns["upper"],
        rows.take(predictions.row),
    )
    widths, holds = upper - lower, (lower <= tested.y) & (tested.y <= upper)
    is_bounded = bool(np.isfinite(widths).all())
    return {
        "rows": len(np.unique(predictions.row)),
        "coverage": float(np.average(holds, weights=tested.weights)),
        "mean_width": float(np.average(widths, weights=tested.weights)) if is_bounded else None,
        "note": None if is_bounded else "Too few training rows to bound intervals at this level.",
    }
