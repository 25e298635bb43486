"""Choosing the score from which the positive class is predicted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.config.model import TunedThreshold
from foldwise.domain import Floats, Rows
from foldwise.errors import InputError
from foldwise.fit.fitted import calibrated
from foldwise.fit.inner import InnerScorer, OutOfFold

_MOST_THRESHOLDS = 100  # per round of the search, which then closes in on the best


def tune_threshold(
    tuned: TunedThreshold,
    scorer: InnerScorer | None,
    held_out: OutOfFold,
    calibrators: Sequence[Any],
) -> float:
    """The threshold with the best score, or else with the required recall or specificity."""
    rows, scores = held_out
    positive = rows.positive or 0
    scores = (calibrated(calibrators, scores) if calibrators else scores)[:, positive]
    if scorer:
        return _best_threshold(scorer, scores, rows, positive)
    if tuned.recall is not None:
        return -_quantile(tuned.recall, -scores, rows, rows.y == positive)
    return _above(_quantile(tuned.specificity or 0, scores, rows, rows.y != positive))


def _quantile(share: float, scores: Floats, rows: Rows, chosen: NDArray[np.bool_]) -> float:
    """The lowest score at or below which this share of the chosen rows' weight lies."""
    weights = rows.roles.get("weights", np.ones(len(scores)))[chosen]
    order = np.argsort(scores[chosen])
    needed = share * weights.sum() * (1 - 1e-12)
    return float(scores[chosen][order[np.searchsorted(weights[order].cumsum(), needed)]])


def _best_threshold(scorer: InnerScorer, scores: Floats, rows: Rows, positive: int) -> float:
    values = np.unique(scores)
    cuts = np.append(values[0], values[:-1] / 2 + values[1:] / 2)
    if not scorer.entry.usual:  # by a cost, for one, it may be best to call no row positive
        cuts = np.append(cuts, _above(values[-1]))
    while True:
        stride = -(-len(cuts) // _MOST_THRESHOLDS)
        labels = (np.where(scores >= cut, positive, 1 - positive) for cut in cuts[::stride])
        merits = np.array([scorer.score_labels(rows, predicted) for predicted in labels])
        if np.isnan(merits).all():
            raise InputError(
                f"{scorer.metric} is undefined at every threshold. Tune it for another metric."
            )
        ties = np.flatnonzero(merits == np.nanmax(merits))
        best = ties[len(ties) // 2] * stride
        if stride == 1:
            return float(cuts[best])
        cuts = cuts[max(0, best - stride) : best + stride + 1]


def _above(score: float) -> float:
    return float(np.nextafter(score, np.inf))
