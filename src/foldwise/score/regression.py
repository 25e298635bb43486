"""Metrics of numeric predictions."""

import numpy as np

from foldwise.domain import Floats
from foldwise.score.sample import Sample, ratio

# A spread this small beside the sum of squares is the rounding error of a constant.
_ROUNDING = 1e-10


def squared_errors(sample: Sample) -> Floats:
    return (sample.predicted - sample.actual) ** 2


def absolute_errors(sample: Sample) -> Floats:
    return np.abs(sample.predicted - sample.actual)


def rse(sample: Sample) -> Floats:
    """Σ(p−a)² / Σ(a−m)², with m the mean of the evaluated actual values."""
    return ratio(_squared_error(sample), _spread(sample, _centred(sample, sample.actual)))


def rrse(sample: Sample) -> Floats:
    return np.sqrt(rse(sample))


def r2(sample: Sample) -> Floats:
    return 1 - rse(sample)


def rae(sample: Sample) -> Floats:
    """Σ|p−a| / Σ|a−m|, with m the mean of the evaluated actual values."""
    actual = _centred(sample, sample.actual)
    deviation = sample.subsets.absolute_deviation(actual, sample.mean(actual))
    return ratio(_absolute_error(sample), deviation * (_spread(sample, actual) > 0))


def correlation(sample: Sample) -> Floats:
    actual, predicted = _centred(sample, sample.actual), _centred(sample, sample.predicted)
    total = sample.subsets.sum
    covariance = total(actual * predicted) - total(actual) * sample.mean(predicted)
    scale = np.sqrt(_spread(sample, actual)) * np.sqrt(_spread(sample, predicted))
    return np.clip(ratio(covariance, scale), -1, 1)


def rrse_train(sample: Sample) -> Floats:
    if sample.train_mean is None:
        return rrse(sample)
    reference = sample.subsets.sum((sample.actual - sample.train_mean) ** 2)
    return np.sqrt(ratio(_squared_error(sample), reference))


def rae_train(sample: Sample) -> Floats:
    if sample.train_mean is None:
        return rae(sample)
    reference = sample.subsets.sum(np.abs(sample.actual - sample.train_mean))
    return ratio(_absolute_error(sample), reference)


def _squared_error(sample: Sample) -> Floats:
    if "squared_error" not in sample.shared:
        sample.shared["squared_error"] = sample.subsets.sum(squared_errors(sample))
    return sample.shared["squared_error"]


def _absolute_error(sample: Sample) -> Floats:
    return sample.subsets.sum(absolute_errors(sample))


def _centred(sample: Sample, values: Floats) -> Floats:
    """Sums of squares lose their digits unless the mean is taken off first."""
    blocks = sample.subsets.parent
    return values - ratio(blocks.sum(values), blocks.sizes)[blocks.of_row]


def _spread(sample: Sample, centred: Floats) -> Floats:
    squares = sample.subsets.sum(centred**2)
    spread = squares - sample.subsets.sum(centred) * sample.mean(centred)
    return np.where(spread > _ROUNDING * squares, spread, 0.0)
