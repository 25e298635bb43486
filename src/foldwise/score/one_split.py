"""Scoring one set of rows, as searches and thresholds do."""

from collections.abc import Mapping

import numpy as np

from foldwise.domain import Floats, Rows
from foldwise.score.properties import Metric
from foldwise.score.samples.sample import Sample


def score_split(
    metric: Metric,
    rows: Rows,
    predicted: np.ndarray,
    scores: Floats | None = None,
    columns: Mapping[str, np.ndarray] | None = None,
) -> float:
    """One metric on one set of rows, with their weights, or NaN if it is undefined there.

    `predicted` is coded like `rows.y`, and `scores` has a column for each class. No training
    rows are known here, so the two `_train` metrics take the mean of these rows.
    """
    if not len(rows.y) or (scores is None and not metric.judges_classes):
        return np.nan
    return float(metric.compute(Sample.whole(rows, predicted, scores, columns))[0])
