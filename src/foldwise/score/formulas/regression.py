"""Metrics of numeric predictions."""

import numpy as np

from foldwise.domain import Floats, Ints, Rows
from foldwise.score.samples.sample import Sample, ratio

# A spread this small beside the sum of squares is the rounding error of a constant.
_ROUNDING = 1e-10


def squared_errors(sample: Sample) -> Floats:
    return (sample.predicted - sample.actual) ** 2


def absolute_errors(sample: Sample) -> Floats:
    return np.abs(sample.predicted - sample.actual)


def relative_errors(sample: Sample) -> Floats:
    return ratio(absolute_errors(sample), np.abs(sample.actual))


def squared_log_errors(sample: Sample) -> Floats:
    return (np.log1p(_above(sample.predicted, -1)) - np.log1p(_above(sample.actual, -1))) ** 2


def poisson_deviances(sample: Sample) -> Floats:
    actual, predicted = sample.actual, _above(sample.predicted, 0)
    logs = np.log(_above(np.where(actual == 0, 1, actual), 0) / predicted)
    return 2 * (actual * logs - actual + predicted)


def gamma_deviances(sample: Sample) -> Floats:
    quotient = _above(sample.actual, 0) / _above(sample.predicted, 0)
    return 2 * (quotient - np.log(quotient) - 1)


def pinball_losses(sample: Sample, quantile: float) -> Floats:
    shortfall = sample.actual - sample.predicted
    return np.maximum(quantile * shortfall, (quantile - 1) * shortfall)


def median_absolute_error(sample: Sample) -> Floats:
    errors = absolute_errors(sample)

    def median(rows: Ints, weights: Floats) -> float:
        order = errors[rows].argsort()
        below = weights[order].cumsum()
        middle = np.searchsorted(below, below[-1] / 2 * (1 + np.array([-1e-12, 1e-12])))
        return float(errors[rows[order[middle]]].mean())

    return sample.each(median)


def spearman(sample: Sample) -> Floats:
    """Spearman's correlation. A row of weight 2 takes two ranks, and ties share their mean."""
    codes = [np.unique(one, return_inverse=True)[1] for one in (sample.actual, sample.predicted)]

    def centred_ranks(code: Ints, weights: Floats) -> Floats:
        sizes = np.bincount(code, weights)
        return (sizes.cumsum() - sizes / 2 - sizes.sum() / 2)[code]

    def rho(rows: Ints, weights: Floats) -> float:
        a, p = (centred_ranks(code[rows], weights) for code in codes)
        scale = np.sqrt(weights @ a**2) * np.sqrt(weights @ p**2)
        return float(np.clip(ratio(weights @ (a * p), scale), -1, 1))

    return sample.each(rho)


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
    if "train_mean" not in sample.columns:
        return rrse(sample)
    reference = sample.subsets.sum((sample.actual - sample.columns["train_mean"]) ** 2)
    return np.sqrt(ratio(_squared_error(sample), reference))


def rae_train(sample: Sample) -> Floats:
    if "train_mean" not in sample.columns:
        return rae(sample)
    reference = sample.subsets.sum(np.abs(sample.actual - sample.columns["train_mean"]))
    return ratio(_absolute_error(sample), reference)


def has_zeros(rows: Rows) -> str | None:
    return _counted(rows, rows.y == 0, "0")


def is_too_low(rows: Rows, bound: float, may_equal: bool = False) -> str | None:
    if may_equal:
        return _counted(rows, rows.y < bound, f"below {bound:g}")
    return _counted(rows, rows.y <= bound, f"{bound:g} or less")


def _counted(rows: Rows, is_wrong: np.ndarray, words: str) -> str | None:
    count = np.count_nonzero(is_wrong if rows.weights is None else is_wrong * rows.weights)
    return f"the target is {words} in {count:,} of {len(rows.y):,} rows" if count else None


def _above(values: Floats, bound: float) -> Floats:
    return np.where(values > bound, values, np.nan)


def _squared_error(sample: Sample) -> Floats:
    if "squared_error" not in sample.shared:
        sample.shared["squared_error"] = sample.subsets.sum(squared_errors(sample))
    return sample.shared["squared_error"]


def _absolute_error(sample: Sample) -> Floats:
    return sample.subsets.sum(absolute_errors(sample))


def _centred(sample: Sample, values: Floats) -> Floats:
    """The values less their mean, without which sums of squares lose their digits."""
    blocks = sample.subsets.parent
    return values - ratio(blocks.sum(values), blocks.sizes)[blocks.of_row]


def _spread(sample: Sample, centred: Floats) -> Floats:
    squares = sample.subsets.sum(centred**2)
    spread = squares - sample.subsets.sum(centred) * sample.mean(centred)
    return np.where(spread > _ROUNDING * squares, spread, 0.0)
