"""Fitting a numeric target on another scale than its own."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldwise.domain import Floats

# scikit-learn's trees take a variance below 2e-16 for none, and find it as a difference of
# squares; the boosters hold the target in 32 bits. Within this ratio neither matters.
_WIDEST_RATIO = 1e5


@dataclass(frozen=True)
class TargetTransform:
    forward: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]
    allows: Callable[[float], bool] = lambda low: True  # given the lowest value
    needs: str = ""
    standardizes: bool = False  # for the learner alone, with the training rows' mean and SD


TARGET_TRANSFORMS: dict[str, TargetTransform] = {
    "log": TargetTransform(np.log, np.exp, lambda low: low > 0, "above 0"),
    "log1p": TargetTransform(np.log1p, np.expm1, lambda low: low > -1, "above -1"),
    # Squaring a negative prediction would turn the lowest ones into high ones.
    "sqrt": TargetTransform(
        np.sqrt, lambda values: np.maximum(values, 0) ** 2, lambda low: low >= 0, "of 0 or more"
    ),
    "standardize": TargetTransform(np.copy, np.asarray, standardizes=True),
}


def transformed(values: Floats, name: str | None) -> Floats:
    """A copy, which a learner may overwrite."""
    with np.errstate(divide="ignore"):
        return values.copy() if name is None else TARGET_TRANSFORMS[name].forward(values)


def transformed_back(values: Floats, name: str | None) -> Floats:
    with np.errstate(over="ignore"):
        return values if name is None else TARGET_TRANSFORMS[name].back(values)


def mean_and_sd(y: Floats, weights: Floats | None) -> tuple[float, float]:
    """A constant target gets an SD of 1."""
    mean, span = float(np.average(y, weights=weights)), float(np.ptp(y))
    if span == 0:
        return mean, 1.0
    # Dividing first keeps the squares of tiny values above 0.
    sd = span * np.sqrt(np.average(((y - mean) / span) ** 2, weights=weights))
    return mean, float(sd) or 1.0


def is_nearly_constant(y: Floats) -> bool:
    """Whether the target varies by almost nothing, for its size or in itself."""
    mean, sd = mean_and_sd(y, None)
    return bool(np.ptp(y) > 0) and sd * _WIDEST_RATIO < max(abs(mean), 1)
