"""ROC, precision-recall and calibration curves as a few points each."""

import numpy as np
from numpy.typing import NDArray

from foldwise.domain import Floats

STEPS = np.linspace(0, 1, 201)
_MOST_BINS = 10
_ROWS_PER_BIN = 25


def ranking_curves(is_positive: NDArray[np.bool_], scores: Floats) -> tuple[Floats, Floats] | None:
    """Recall at each false positive rate of `STEPS`, and precision at each recall of `STEPS`."""
    is_known = ~np.isnan(scores)
    positives = np.sort(scores[is_positive & is_known])
    negatives = np.sort(scores[~is_positive & is_known])
    if not len(positives) or not len(negatives):
        return None
    thresholds = np.unique(scores[is_known])
    hits = (len(positives) - np.searchsorted(positives, thresholds))[::-1]
    false_alarms = (len(negatives) - np.searchsorted(negatives, thresholds))[::-1]
    recall = hits / len(positives)
    roc = np.interp(STEPS, np.append(0, false_alarms / len(negatives)), np.append(0, recall))
    # Precision does not run straight between thresholds, so each step takes the next one's.
    reaching = np.searchsorted(recall, np.maximum(STEPS - 1e-12, 1e-12))
    return roc, hits[reaching] / (hits + false_alarms)[reaching]


def calibration_points(
    happened: NDArray[np.bool_], probabilities: Floats, n_rows: int
) -> tuple[Floats, Floats]:
    """The mean probability and the observed share, in bins of about equal size.

    The bins are counted from `n_rows`, the distinct rows, since repeats add no data.
    """
    is_known = np.isfinite(probabilities)
    happened, probabilities = happened[is_known], probabilities[is_known]
    _, value, ties = np.unique(probabilities, return_inverse=True, return_counts=True)
    n_bins = int(np.clip(n_rows // _ROWS_PER_BIN, 2, _MOST_BINS))
    # Equal probabilities stay together, in the bin of their middle rank.
    middle_rank = ties.cumsum() - ties / 2
    bins = (middle_rank * n_bins / max(1, len(probabilities))).astype(np.intp)[value]
    sizes = np.bincount(bins)
    used = sizes > 0
    means, shares = (np.bincount(bins, v)[used] / sizes[used] for v in (probabilities, happened))
    return means, shares
