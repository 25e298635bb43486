"""Prediction intervals for any regressor, from its errors on held-out training rows."""

from math import ceil

import numpy as np

from foldwise.domain import Floats
from foldwise.fit.fitted import predict_with
from foldwise.fit.inner import Splits
from foldwise.fit.target import transformed
from foldwise.fit.training import Fit, FitContext, TrainingSet, weights_of

_ROUNDING = 1e-9


def rows_needed(level: float) -> int:
    """With fewer held-out errors, only an infinite interval is sure to reach the level."""
    return ceil(level / (1 - level) - _ROUNDING)


def half_width(
    fit: Fit,
    context: FitContext,
    data: TrainingSet,
    splits: Splits,
    level: float,
    scale: str | None,
) -> float:
    """Half the interval's width, after the target transform `scale`."""
    predicted = np.concatenate(
        [
            predict_with(fit(context, data.take(train)), data.inputs.take(test), 0).predicted
            for train, test in splits
        ]
    )
    tested = data.rows.take(np.concatenate([test for _, test in splits]))
    errors = np.abs(transformed(tested.y, scale) - transformed(predicted, scale))
    return conformal_quantile(errors, level, weights_of(tested))


def conformal_quantile(errors: Floats, level: float, weights: Floats | None = None) -> float:
    """The error of rank ⌈level·(n + 1)⌉ among n, in which the 1 stands for the new row.

    With weights, rows count by their weight, and the new row by Σw²/Σw: the mean weight of a row
    that is drawn in proportion to its weight.
    """
    weights = np.ones(len(errors)) if weights is None else weights
    order, total = np.argsort(errors), weights.sum()
    needed = level * (total + weights @ weights / total) * (1 - _ROUNDING)
    rank = np.searchsorted(weights[order].cumsum(), needed)
    return float(errors[order[rank]]) if rank < len(errors) else np.inf
