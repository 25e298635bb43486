"""How closely one column determines another."""

import math

import numpy as np

from foldwise.checks.inspection import level_codes
from foldwise.domain import Floats, Ints

_NATS_BEYOND_CHANCE = 10


def ranks(values: Floats) -> Floats:
    """Mid-ranks, which no outlier can dominate."""
    codes = level_codes(values)
    counts = np.bincount(codes)
    return (counts.cumsum() - counts / 2)[codes]


def explained_by_levels(codes: Ints, values: np.ndarray, are_classes: bool) -> float:
    """The share of variance (of Gini impurity, for classes) that a lookup by level explains.

    Many levels earn nothing by themselves: the spread within a level is the unbiased one, and
    a row alone in its level is predicted by the overall mean.
    """
    n, sizes = len(codes), np.bincount(codes)
    if are_classes:
        shares = np.bincount(values) / n
        deviations = 1 - 2 * shares[values] + shares @ shares
        cells, counts = np.unique(codes * len(shares) + values, return_counts=True)
        squared_sums = np.bincount(cells // len(shares), counts**2.0)
        within = sizes - squared_sums / np.maximum(sizes, 1)
    else:
        centred = values - values.mean()
        deviations = centred**2
        squared_sums = np.bincount(codes, centred) ** 2
        within = np.bincount(codes, deviations) - squared_sums / np.maximum(sizes, 1)
    if deviations.sum() <= 0:
        return 0.0
    left = (within * sizes / np.maximum(sizes - 1, 1)).sum() + deviations[sizes[codes] == 1].sum()
    return float(1 - left / deviations.sum())


def errors_of_thresholds(values: Floats, y: Ints) -> int:
    """Rows misjudged by the best cuts that give each class one interval, in order of mean rank."""
    missing = np.isnan(values)
    right = int(np.bincount(y[missing], minlength=1).max())
    codes, y = level_codes(values[~missing]), y[~missing]
    n_codes = int(codes.max(initial=0)) + 1
    by_rank = np.argsort(np.bincount(y, codes) / np.maximum(np.bincount(y), 1), kind="stable")
    # best[i]: the most rows that the classes so far get right below cut i.
    best = np.zeros(n_codes + 1, np.int64)
    for label in by_rank:
        below = np.bincount(codes[y == label] + 1, minlength=n_codes + 1).cumsum()
        best = below + np.maximum.accumulate(best - below)
    return len(values) - right - int(best[-1])


def beyond_chance(values: np.ndarray, width: int, terms: int = 1) -> bool:
    """Whether values vary too much for `terms` out of `width` columns to match them by chance.

    Rows times entropy is about minus the log of the chance of one such match.
    """
    counts = np.unique(values, return_counts=True)[1]
    nats = counts @ np.log(len(values) / counts)
    # Each fitted weight beyond the first can match one more row.
    spent = terms * math.log(width) + (terms - 1) * math.log(max(len(values), 1))
    return bool(nats >= spent + _NATS_BEYOND_CHANCE)
