"""Metrics of decisions: their cost, their net benefit, and points on the ROC curve."""

import numpy as np

from foldwise.domain import Floats, Ints, Rows
from foldwise.score.samples.sample import Sample

_ROUNDING = 1e-12  # so that 9 rows of 10 reach a share of 0.9


def row_costs(sample: Sample, costs: Floats) -> Floats:
    return costs[sample.actual, sample.predicted]


def cost_of_best_constant(rows: Rows, costs: Floats) -> float:
    """The mean cost of always giving the cheapest answer."""
    return float((_shares(rows) @ costs).min())


def cheapest_class(probabilities: Floats, costs: Floats) -> Ints:
    """The class of least expected cost, from a last axis of classes. The likelier wins a tie."""
    expected = probabilities @ costs
    is_least = expected <= expected.min(axis=-1, keepdims=True) * (1 + _ROUNDING)
    return np.where(is_least, probabilities, -np.inf).argmax(axis=-1)


def break_even(costs: Floats, positive: int) -> float | None:
    """The probability of the positive class above which predicting it is cheaper.

    None unless there are two classes, and each mistake costs at least as much as the right answer.
    """
    if len(costs) != 2:
        return None
    negative = 1 - positive
    false_alarm = costs[negative, positive] - costs[negative, negative]
    miss = costs[positive, negative] - costs[positive, positive]
    is_usual = min(false_alarm, miss) >= 0 and false_alarm + miss > 0
    return float(false_alarm / (false_alarm + miss)) if is_usual else None


def cost_curve(
    rows: Rows, probabilities: Floats, costs: Floats, thresholds: Floats
) -> tuple[Floats, Floats]:
    """At each rising threshold, the mean cost and the share of rows that reach it. Two classes."""
    positive, n = rows.positive or 0, len(thresholds) + 1
    reached = np.searchsorted(thresholds, probabilities[:, positive], side="right")
    shares = np.bincount(rows.y.astype(np.intp) * n + reached, rows.weights, 2 * n).reshape(2, n)
    shares = shares / shares.sum()
    passed = shares.cumsum(axis=1)[:, :-1]  # by actual class
    flagged = shares[:, ::-1].cumsum(axis=1)[:, -2::-1]
    return costs[:, positive] @ flagged + costs[:, 1 - positive] @ passed, flagged.sum(axis=0)


def row_benefits(sample: Sample, threshold: float) -> Floats:
    """Each row's net benefit. It is treated if it reaches the threshold, or is called positive."""
    if sample.scores is None:
        is_treated = sample.predicted == sample.positive
    else:
        is_treated = sample.scores[:, sample.positive] >= threshold
    return is_treated * np.where(sample.actual == sample.positive, 1, -_odds(threshold))


def benefit_of_best_constant(rows: Rows, threshold: float) -> float:
    """The net benefit of treating all rows or none, whichever is higher."""
    share = float(_shares(rows)[rows.positive])
    return max(0.0, share - (1 - share) * float(_odds(threshold)))


def decision_curve(
    is_positive: np.ndarray, probability: Floats, thresholds: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """At each threshold below 1, the net benefit of the model and that of treating all rows."""
    order = np.argsort(probability)
    shares = np.ones(len(order)) if weights is None else weights[order]
    shares, is_positive = shares / shares.sum(), np.asarray(is_positive, dtype=bool)[order]
    true, false = (
        np.append((shares * side)[::-1].cumsum()[::-1], 0) for side in (is_positive, ~is_positive)
    )
    first, odds = np.searchsorted(probability[order], thresholds), _odds(thresholds)
    return true[first] - odds * false[first], true[0] - odds * false[0]


def sensitivity_at(sample: Sample, specificity: float) -> Floats:
    assert sample.scores is not None
    scores, is_positive = sample.scores[:, sample.positive], sample.actual == sample.positive
    return _share_detected(sample, scores, is_positive, specificity)


def specificity_at(sample: Sample, sensitivity: float) -> Floats:
    assert sample.scores is not None
    scores, is_positive = sample.scores[:, sample.positive], sample.actual == sample.positive
    return _share_detected(sample, -scores, ~is_positive, sensitivity)


def _share_detected(
    sample: Sample, scores: Floats, is_sought: np.ndarray, required: float
) -> Floats:
    """The share of the sought rows above the lowest cut that has enough of the others below it."""

    def share(rows: Ints, weights: Floats) -> float:
        values, sought = scores[rows], is_sought[rows]
        if sought.all() or not sought.any():
            return np.nan
        others = values[~sought]
        order = others.argsort()
        below = weights[~sought][order].cumsum()
        cut = others[order[np.searchsorted(below, (required - _ROUNDING) * below[-1])]]
        return float(np.average(values[sought] > cut, weights=weights[sought]))

    return sample.each(share)


def _odds(threshold: float | Floats) -> Floats:
    return np.asarray(threshold) / (1 - np.asarray(threshold))


def _shares(rows: Rows) -> Floats:
    counts = np.bincount(rows.y, rows.weights, rows.n_classes)
    return counts / counts.sum()
