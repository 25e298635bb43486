"""Splitting and scoring inside a split's training rows."""

from dataclasses import dataclass

import numpy as np

from foldwise import split
from foldwise.domain import Ints, Rows
from foldwise.errors import InputError
from foldwise.fit.fitted import FittedModel, Prediction, predict_with
from foldwise.fit.training import FitContext, TrainingSet
from foldwise.score import Metric, available_metrics, score_split
from foldwise.tasks import TASKS


def inner_splits(context: FitContext, folds: int, rows: Rows) -> list[tuple[Ints, Ints]]:
    """Training and test positions, with groups kept whole and time running forward.

    A split is left out if all its training rows, or all its test rows, have the weight 0.
    """
    if context.has_groups_or_times and not rows.roles:
        raise InputError(
            "Inner resampling needs each row's group or time, and these rows have none. "
            "Put `wrapper` before any step that makes new rows."
        )
    splits = split.inner_splits(rows, context.resampling, folds, context.seed)
    if (weights := rows.weights) is None:
        return splits
    return [pair for pair in splits if all(weights[part].any() for part in pair)] or splits


@dataclass(frozen=True)
class InnerScorer:
    """Judges a model on held-out rows: higher is better, and NaN is undefined."""

    metric: str
    entry: Metric

    @classmethod
    def of(cls, metric: str | None, context: FitContext, rows: Rows) -> "InnerScorer":
        name = metric or TASKS[rows.task].tuning_metric
        metrics = available_metrics(None, rows) if context.metrics is None else context.metrics
        return cls(name, metrics[name])

    def __call__(self, fitted: FittedModel, held_out: TrainingSet) -> float:
        rows = held_out.rows
        return self.score(rows, predict_with(fitted, held_out.inputs, rows.n_classes))

    def score(self, rows: Rows, prediction: Prediction) -> float:
        if self.entry.needs == "probabilities" and prediction.score_kind != "prob":
            return np.nan
        value = score_split(self.entry, rows, prediction.predicted, prediction.scores)
        return float(self.entry.merit(value))

    def score_labels(self, rows: Rows, predicted: Ints) -> float:
        """For a threshold: the metric judges the predicted classes, whatever else it can use."""
        return float(self.entry.merit(score_split(self.entry, rows, predicted)))
