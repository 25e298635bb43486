"""Noticing that a column of new data is in other units than in training."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldwise.domain import Check

_SAMPLE = 1000
_MOST_BEYOND = 0.5  # widths of the training range, for most rows
_ANY_BEYOND = 10  # likewise, for a single row
_TIMES_TYPICAL = 20
_FEWEST_FOR_TYPICAL = 20


class ValueRange(NamedTuple):
    low: float
    high: float
    typical: float  # the median size of the values other than 0, or 0 if they are too few


def value_range(values: NDArray) -> ValueRange | None:
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return ValueRange(low, high, _typical(values)) if low < high else None


def _typical(values: NDArray) -> float:
    sizes = np.abs(values[:: max(1, len(values) // _SAMPLE)])
    sizes = np.sort(sizes[sizes > 0])
    return float(sizes[len(sizes) // 2]) if len(sizes) >= _FEWEST_FOR_TYPICAL else 0.0


def other_units(name: str, values: NDArray, known: ValueRange | None, file: str) -> list[Check]:
    values = values[~np.isnan(values)].astype(float)
    if known is None or not len(values):
        return []
    beyond = np.maximum(known.low - values, values - known.high) / (known.high - known.low)
    # One value within the range, as on a grid of partial dependence, has no unit to tell.
    typical = _typical(values) if values.min() < values.max() else 0.0
    if np.median(beyond) > _MOST_BEYOND or beyond.max() > _ANY_BEYOND:
        difference = (
            f"runs from {values.min():.6g} to {values.max():.6g}, but from {known.low:.6g} to "
            f"{known.high:.6g} in training"
        )
    elif (
        typical
        and known.typical
        and not 1 / _TIMES_TYPICAL < typical / known.typical < _TIMES_TYPICAL
    ):
        difference = (
            f"is typically {typical:.3g}, but was typically {known.typical:.3g} in training"
        )
    else:
        return []
    message = (
        f"{file} has a column {name!r} that {difference}. Check its units: predictions outside the "
        "range of the training data are not reliable."
    )
    return [Check("other_units", name, message)]
