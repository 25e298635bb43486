"""The calibrated t: the variance of an estimate, measured on disjoint blocks of the rows.

The constants were chosen by simulation. docs/calibration.md gives the error rates on other seeds.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from foldwise.compare.contrasts import ROUNDING, Contrasts
from foldwise.compare.notes import Note
from foldwise.compare.standard_errors import or_spare
from foldwise.compare.student import Student, variance
from foldwise.domain import Floats
from foldwise.score.evidence import Tails
from foldwise.score.sample import defined_mean, ratio

_MOST_DF = 99
_FEWEST_DF_OF_BLOCKS = 5
# Luck of the training rows beyond so many times that of the test rows shrinks little with more.
_UNSTABLE = 3
# Luck of the training rows also makes repeats differ. It is rarely over 8 times their variance.
_TIMES_THE_REPEATS, _FEWEST_REPEATS = 8, 5
_HEAVY_KURTOSIS, _HEAVY_DF = 30, 12
_SMALL_CLASS = 100


class Variances(NamedTuple):
    """Parts of an estimate's variance, with an entry per contrast. NaN without enough blocks."""

    rows: Floats  # from the luck of the test rows alone, with the predictions held fixed
    explained: Floats  # as much of that as shows in the blocks' own estimates
    training: Floats  # what else makes the blocks differ, scaled to the whole table
    shift: Floats  # the squared distance of the estimate from the blocks' mean
    lasting: Floats  # as much of `training` as will not shrink with more rows


def calibrated_t(of: Contrasts) -> Student | None:
    if (parts := variances(of)) is None or np.isnan(parts.training).all():
        return None
    measured = parts.explained + parts.training
    # A fluke of the whole table moves the estimate away from the blocks'. So does learning from
    # more rows, which is no error, so the shift can at most double the variance. Leave-one-out
    # has no such cap: its fits are so alike that their flukes can be of any size.
    cap = np.inf if of.setting.pools_fits else np.maximum(measured, parts.rows)
    total = np.maximum(measured + np.minimum(parts.shift, cap), parts.rows)
    total = np.minimum(total, _ceiling(of, parts)) + 2 * parts.lasting
    df = np.full_like(of.centre, min(of.setting.n_units - 1, _MOST_DF))
    return or_spare(Student(of.centre, np.sqrt(total), df), np.isnan(total), of)


def _ceiling(of: Contrasts, parts: Variances) -> Floats:
    """A learner can be shaky on a block and steady on the whole table, as its repeats then show."""
    repeats = of.values(lambda one: one.per_repeat)
    excess = np.maximum(parts.training - parts.rows, 0)
    ceiling = parts.rows + _TIMES_THE_REPEATS * variance(repeats) + 2 * excess
    are_enough = (~np.isnan(repeats)).sum(1) >= _FEWEST_REPEATS
    return np.where(are_enough & of.setting.repeats_show_training_luck, ceiling, np.inf)


def variances(of: Contrasts) -> Variances | None:
    if not of.has(lambda one: one.further.resampled):
        return None
    own = of.values(lambda one: one.further.per_repeat)  # contrasts x rounds x blocks
    alone = of.values(lambda one: one.further.rows_alone)
    is_defined = ~np.isnan(own + alone)
    df = np.maximum(is_defined.sum(2) - 1, 0).sum(1) - 1
    d, c = (_deviations(values, is_defined) for values in (own, alone))
    slope = np.clip(np.nan_to_num(ratio((d * c).sum(1), (c * c).sum(1))), 0, 1)
    residual = ratio(((d - slope[:, None] * c) ** 2).sum(1), df * (df >= _FEWEST_DF_OF_BLOCKS))
    n = of.setting.n_units
    rows = variance(of.values(lambda one: one.further.resampled)) * n / (n - 1)
    shift = (defined_mean(own.reshape(len(own), -1)) - of.centre) ** 2
    training = residual / own.shape[2]
    # An unbounded metric can explode on a small block, which says nothing of the whole table.
    lasting = np.maximum(training - _UNSTABLE * rows, 0) * np.isfinite(of.metric.range).all()
    return Variances(rows, slope**2 * rows, training, shift, lasting)


def bounds(of: Contrasts, found: Student) -> tuple[float, float]:
    """One model's interval, which also allows for faults that two models would share."""
    (evidence,), estimate = of.evidence, float(of.centre[0])
    tails, resampled = evidence.further.tails, evidence.further.resampled
    assert resampled is not None
    df = found.df if tails is None else np.fmin(found.df, tails.df)
    below = above = float(Student(found.centre, found.error, df).margin(of.alpha)[0])
    if tails is not None:  # a sample tends to lack its distribution's far tail
        stretch = 1 + 2 * abs(tails.skewness) / tails.n_units**0.5
        below, above = (below, above * stretch) if tails.skewness > 0 else (below * stretch, above)
    # Small folds flatter metrics such as RMSE and average precision. All rows at once do not.
    bias = 0.0 if evidence.pooled else float(np.nan_to_num(estimate - defined_mean(resampled)))
    if of.metric.higher_is_better is False:
        return estimate - below, estimate + above + max(-bias, 0)
    return estimate - below - max(bias, 0), estimate + above


def doubts(of: Contrasts) -> Iterator[Note]:
    """The signs of those cases in which one model's interval falls short in simulation."""
    further, parts, classes = of.evidence[0].further, variances(of), of.setting.n_tested
    # Rounding error, or a score that the test rows cannot move, is no sign of instability.
    if parts and parts.rows[0] > (ROUNDING * of.centre[0]) ** 2:
        is_shaky = of.metric.rests_on_one_class and parts.training[0] > parts.rows[0]
        if is_shaky or parts.lasting[0] > 0:
            yield Note.UNSTABLE
    if _is_heavy(further.tails) or _is_heavy(further.squared_errors):
        yield Note.HEAVY_TAIL
    if of.metric.rests_on_one_class and len(classes) == 2 and min(classes) < _SMALL_CLASS:
        yield Note.SMALL_CLASS


def _is_heavy(tails: Tails | None) -> bool:
    return tails is not None and tails.kurtosis > _HEAVY_KURTOSIS and tails.df < _HEAVY_DF


def _deviations(values: Floats, is_defined: np.ndarray) -> Floats:
    """From the mean of each round, in one row per contrast; 0 where undefined."""
    values = np.where(is_defined, values, np.nan)
    deviations = values - defined_mean(values)[..., None]
    return np.where(is_defined, deviations, 0).reshape(len(values), -1)
