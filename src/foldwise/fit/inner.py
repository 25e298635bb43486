"""Splitting and scoring inside a split's training rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldwise import split
from foldwise.domain import Floats, Ints, Rows
from foldwise.errors import InputError
from foldwise.fit.fitted import FittedModel, Prediction, predict_with
from foldwise.fit.objective import Objective
from foldwise.fit.training import Fit, FitContext, TrainingSet, has_one_class
from foldwise.score import Metric, score_split

Splits = list[tuple[Ints, Ints]]  # training and test positions


def inner_splits(context: FitContext, folds: int, rows: Rows) -> Splits:
    """Split the rows, with groups kept whole and time running forward.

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


class OutOfFold(NamedTuple):
    """The rows that inner splits tested, and their class scores."""

    rows: Rows
    scores: Floats  # a column per class, with NaN where the fit lacked that class


def out_of_fold(
    fit: Fit, context: FitContext, data: TrainingSet, splits: Splits
) -> OutOfFold | None:
    """Score each split's test rows. A fit on one class is left out; None if all are."""
    tested, scores, n_classes = [], [], data.rows.n_classes
    for train, test in splits:
        fitted = fit(context, data.take(train))
        if fitted.learner is not None:
            prediction = predict_with(fitted, data.inputs.take(test), n_classes)
            is_known = np.isin(np.arange(n_classes), np.asarray(fitted.classes))
            scores.append(np.where(is_known, np.asarray(prediction.scores), np.nan))
            tested.append(test)
    if not tested:
        return None
    return OutOfFold(data.rows.take(np.concatenate(tested)), np.concatenate(scores))


def fit_with_scores(
    fit: Fit, context: FitContext, data: TrainingSet, folds: int
) -> tuple[FittedModel, OutOfFold | None]:
    """Fit on all the rows, and on inner splits for the scores to calibrate or threshold.

    scikit-learn's meta-estimators for these need every row tested once and every class in every
    fold, which splits by time and rare classes do not give.
    """
    fitted = fit(context, data)
    if fitted.learner is None:
        return fitted, None
    held_out = out_of_fold(fit, context, data, inner_splits(context, folds, data.rows))
    if held_out is None or has_one_class(held_out.rows):
        raise InputError(
            "A class has too few training rows to calibrate or to tune a threshold on. "
            "Leave out `calibrate`, and give `threshold` as a number."
        )
    return fitted, held_out


@dataclass(frozen=True)
class InnerScorer:
    """Judges a model on held-out rows: higher is better, and NaN is undefined."""

    metric: str
    entry: Metric

    @classmethod
    def of(cls, objective: Objective, context: FitContext, rows: Rows) -> "InnerScorer":
        name = objective.name(rows.task, context.primary)
        return cls(name, objective.entry(rows, context.metrics, context.primary))

    def __call__(self, fitted: FittedModel, held_out: TrainingSet) -> float:
        rows = held_out.rows
        return self.score(rows, predict_with(fitted, held_out.inputs, rows.n_classes))

    def score(self, rows: Rows, prediction: Prediction) -> float:
        if self.entry.needs == "probabilities" and prediction.score_kind != "prob":
            return np.nan
        value = score_split(
            self.entry, rows, prediction.predicted, prediction.scores, prediction.columns
        )
        return float(self.entry.merit(value))

    def score_labels(self, rows: Rows, predicted: Ints) -> float:
        """For a threshold: the metric judges the predicted classes, whatever else it can use."""
        return float(self.entry.merit(score_split(self.entry, rows, predicted)))
