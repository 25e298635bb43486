"""Allowing for the number of comparisons. A p-value of NaN is no comparison."""

import numpy as np

from foldwise.domain import Floats


def adjust(p_values: Floats, method: str) -> Floats:
    count = int((~np.isnan(p_values)).sum())
    order = np.argsort(p_values, kind="stable")[:count]
    rising, position = p_values[order], np.arange(count)
    if method == "holm":
        rising = np.maximum.accumulate(rising * (count - position))
    elif method == "bh":
        rising = np.minimum.accumulate((rising * count / (position + 1))[::-1])[::-1]
    elif method == "bonferroni":
        rising = rising * count
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(rising, 1)
    return adjusted


def level_to_pass(adjusted: Floats, alpha: float, method: str) -> float:
    """The unadjusted p-value with which one more pair would pass."""
    count = max(int((~np.isnan(adjusted)).sum()), 1)
    passed = min(int((adjusted < alpha).sum()), count - 1)
    divisors = {"holm": count - passed, "bh": count / (passed + 1), "bonferroni": count}
    return alpha / divisors.get(method, 1)
