"""Metrics of the confusion matrix."""

import numpy as np

from foldwise.domain import Floats
from foldwise.score.sample import Sample, defined_mean, ratio

Fraction = tuple[Floats, Floats]  # successes and trials, per subset and averaged class


def correct_rows(sample: Sample) -> Fraction:
    return sample.counts.correct.sum(1, keepdims=True), sample.subsets.sizes[:, None]


def wrong_rows(sample: Sample) -> Fraction:
    correct, rows = correct_rows(sample)
    return rows - correct, rows


def found_positives(sample: Sample) -> Fraction:
    return _of_classes(sample, sample.counts.correct, sample.counts.actual)


def right_positive_calls(sample: Sample) -> Fraction:
    return _of_classes(sample, sample.counts.correct, sample.counts.predicted)


def found_negatives(sample: Sample) -> Fraction:
    negatives = sample.subsets.sizes[:, None] - sample.counts.actual
    return _of_classes(sample, _true_negatives(sample), negatives)


def right_negative_calls(sample: Sample) -> Fraction:
    calls = sample.subsets.sizes[:, None] - sample.counts.predicted
    return _of_classes(sample, _true_negatives(sample), calls)


def macro_mean(fraction: Fraction) -> Floats:
    """The mean share over the classes for which it is defined."""
    return defined_mean(ratio(*fraction))


def f1(sample: Sample) -> Floats:
    correct, actual, predicted = sample.counts
    return macro_mean(_of_classes(sample, 2 * correct, actual + predicted))


def balanced_accuracy(sample: Sample) -> Floats:
    return macro_mean((sample.counts.correct, sample.counts.actual))


def kappa(sample: Sample) -> Floats:
    """(observed agreement - chance agreement) / (1 - chance agreement)."""
    correct, actual, predicted = sample.counts
    n = sample.subsets.sizes
    by_chance = (actual * predicted).sum(1)
    return ratio(n * correct.sum(1) - by_chance, n**2 - by_chance)


def mcc(sample: Sample) -> Floats:
    """The correlation between the actual and the predicted class indicators."""
    correct, actual, predicted = sample.counts
    n = sample.subsets.sizes
    spreads = (n**2 - (actual**2).sum(1)) * (n**2 - (predicted**2).sum(1))
    return ratio(n * correct.sum(1) - (actual * predicted).sum(1), np.sqrt(spreads))


def never_predicted(sample: Sample) -> str | None:
    _, actual, predicted = sample.counts
    if sample.positive is None and ((predicted == 0) & (actual > 0)).any():
        return "The mean leaves out the classes that are never predicted."
    return None


def _true_negatives(sample: Sample) -> Floats:
    correct, actual, predicted = sample.counts
    return sample.subsets.sizes[:, None] - actual - predicted + correct


def _of_classes(sample: Sample, successes: Floats, trials: Floats) -> Fraction:
    """The positive class alone, or else each class that occurs or is predicted."""
    if sample.positive is not None:
        return successes[:, [sample.positive]], trials[:, [sample.positive]]
    seen = (sample.counts.actual + sample.counts.predicted) > 0
    return successes * seen, trials * seen
