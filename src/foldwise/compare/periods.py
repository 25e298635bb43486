"""The rows of `tables/periods`: one model's scores in each test period."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from foldwise.clock import Clock
from foldwise.config.designs import MAIN
from foldwise.domain import Predictions
from foldwise.score import Evaluation, Summary
from foldwise.score.samples.sample import ratio


def period_rows(
    evaluation: Evaluation, summary: Summary, predictions: Predictions
) -> Iterator[dict[str, Any]]:
    """`start` and `end` are the first and last tested time, as text: dates and numbers alike."""
    clock, rows, split = (
        Clock.of(evaluation.rows.roles),
        evaluation.rows,
        evaluation.partitions[MAIN][0],
    )
    folds = summary.splits.fold
    ranks = [clock.rank[split.test(fold)] for fold in folds]
    periods: dict[str, object] = {
        "fold": folds,
        "start": [clock.as_text(clock.times[rank.min()]) for rank in ranks],
        "end": [clock.as_text(clock.times[rank.max()]) for rank in ranks],
    }
    if "lower" in predictions.columns:
        y, bounds = rows.y[predictions.row], predictions.columns
        weights = np.ones(len(y)) if rows.weights is None else rows.weights[predictions.row]
        holds = (bounds["lower"] <= y) & (y <= bounds["upper"])
        held, total = (np.bincount(predictions.fold, w) for w in (weights * holds, weights))
        periods["coverage"] = ratio(held, total)[folds]
    for metric, evidence in summary.evidence.items():
        yield periods | {"metric": metric, "value": evidence.scores}
