"""Metrics that are usual for forecasts."""

import numpy as np

from foldwise.domain import Floats, Ints, Rows
from foldwise.roles import MASE_SCALE, NAIVE_ERRORS, NAIVE_SOURCES, ORIGINS
from foldwise.score.formulas.regression import absolute_errors
from foldwise.score.samples.layout import Layout, training_mean
from foldwise.score.samples.sample import Sample, ratio


def wape(sample: Sample) -> Floats:
    """Σ|p−a| / Σ|a|."""
    total = sample.subsets.sum
    return ratio(total(absolute_errors(sample)), total(np.abs(sample.actual)))


def mase(sample: Sample) -> Floats:
    """The mean of |p−a| / s, after Hyndman and Koehler (2006).

    s is the series' mean absolute change in the training rows: over a season if there is one, and
    else from row to row. Rows whose series has no such change are left out.
    """
    scales = _scales(sample)
    scaled = np.where(scales > 0, ratio(absolute_errors(sample), scales), 0)
    return ratio(sample.subsets.sum(scaled), sample.subsets.sum((scales > 0) * 1.0))


def unscaled_rows(sample: Sample) -> str | None:
    count = np.count_nonzero(~(_scales(sample) > 0))
    why = "tested rows are left out: their series is new, or does not change in the training rows."
    return f"{count:,} {why}" if count else None


def lacks_forecast(rows: Rows) -> str | None:
    return None if ORIGINS in rows.roles else "it needs the dataset's `forecast`"


def training_columns(layout: Layout) -> dict[str, Floats]:
    """For each prediction, its training rows' mean and, in a forecast, MASE's scale."""
    columns, rows = training_mean(layout), layout.rows
    if NAIVE_ERRORS not in rows.roles:
        return columns
    scales = np.empty(len(layout.actual))
    splits = zip(layout.repeat_of_split, layout.fold_of_split, layout.folds.members(), strict=True)
    for repeat, fold, members in splits:
        train = layout.partitions[repeat].train(fold)
        # A change counts only if both of its rows are trained on, which a window may prevent.
        train = train[rows.roles[NAIVE_SOURCES][train] >= rows.roles["times"][train].min()]
        scales[members] = _mean_changes(rows, train, layout.predictions.row[members])
    return columns | {MASE_SCALE: scales}


def _scales(sample: Sample) -> Floats:
    """A saved model brings its own. A search knows no training rows, and takes those it scores."""
    if MASE_SCALE in sample.columns:
        return sample.columns[MASE_SCALE]
    if MASE_SCALE in sample.rows.roles:
        return sample.rows.roles[MASE_SCALE][sample.row]
    return _mean_changes(sample.rows, sample.row, sample.row)


def _mean_changes(rows: Rows, among: Ints, wanted: Ints) -> Floats:
    """For each wanted row, the mean naive error of its series among some rows."""
    errors = rows.roles[NAIVE_ERRORS]
    series = rows.roles.get("series", np.zeros(len(errors), np.intp))
    among, n_series = among[~np.isnan(errors[among])], int(series.max()) + 1
    sums = np.bincount(series[among], errors[among], n_series)
    return ratio(sums, np.bincount(series[among], minlength=n_series))[series[wanted]]
