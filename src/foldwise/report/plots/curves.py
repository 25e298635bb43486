"""ROC, precision-recall and calibration curves as a few points each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldwise.domain import Floats, Ints
from foldwise.stats.binomial import normal_bounds

STEPS = np.linspace(0, 1, 201)
_MOST_BINS = 10
_ROWS_PER_BIN = 25


class Calibration(NamedTuple):
    """The points of a calibration curve, with an entry per bin."""

    probability: Floats
    observed: Floats
    lower: Floats
    upper: Floats


def ranking_curves(
    is_positive: NDArray[np.bool_], scores: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats] | None:
    """Recall at each false positive rate of `STEPS`, and precision at each recall of `STEPS`."""
    weights = np.ones(len(scores)) if weights is None else weights
    counts = ~np.isnan(scores) & (weights > 0)
    is_positive, weights = is_positive[counts], weights[counts]
    if is_positive.all() or not is_positive.any():
        return None
    _, falling = np.unique(-scores[counts], return_inverse=True)
    hits, false_alarms = (
        np.bincount(falling, weights * side).cumsum() for side in (is_positive, ~is_positive)
    )
    recall = hits / hits[-1]
    roc = np.interp(STEPS, np.append(0, false_alarms / false_alarms[-1]), np.append(0, recall))
    # Precision does not run straight between thresholds, so each step takes the next one's.
    reaching = np.searchsorted(recall, np.maximum(STEPS - 1e-12, 1e-12))
    return roc, hits[reaching] / (hits + false_alarms)[reaching]


def calibration_points(
    happened: NDArray[np.bool_],
    probabilities: Floats,
    units: Ints,
    weights: Floats | None = None,
    confidence: float = 0.95,
) -> Calibration:
    """Bins of about equal weight, with Wilson's interval for each observed share.

    `units` names each prediction's row. Repeats add no data, so the number of bins and the
    intervals count a row once, and unequal weights count as fewer rows (Kish's effective size).
    """
    weights = np.ones(len(units)) if weights is None else weights
    counts = np.isfinite(probabilities) & (weights > 0)
    happened, probabilities = happened[counts], probabilities[counts]
    units, weights = units[counts], weights[counts]
    _, value = np.unique(probabilities, return_inverse=True)
    ties = np.bincount(value, weights)
    n_bins = int(np.clip(np.count_nonzero(np.bincount(units)) // _ROWS_PER_BIN, 2, _MOST_BINS))
    # Equal probabilities stay together, in the bin of their middle rank.
    bins = ((ties.cumsum() - ties / 2) * n_bins / ties.sum()).astype(np.intp)[value]
    sizes = np.bincount(bins, weights)
    used = np.flatnonzero(sizes)
    means, shares = (
        np.bincount(bins, weights * values)[used] / sizes[used]
        for values in (probabilities, happened)
    )
    by_unit = (np.bincount(units[bins == one], weights[bins == one]) for one in used)
    n = sizes[used] ** 2 / np.array([(sums**2).sum() for sums in by_unit])
    return Calibration(means, shares, *normal_bounds(shares * n, n, confidence))
