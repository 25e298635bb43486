"""The table of metrics."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, Literal

import numpy as np

from foldwise.domain import Floats, Rows, Task
from foldwise.score import labels, probabilities, ranking, regression
from foldwise.score.sample import Sample
from foldwise.score.subsets import Blocks


@dataclass(frozen=True, kw_only=True)
class Scale:
    """How to read a metric's values."""

    higher_is_better: bool | None = True  # None where the best value is 1, inside the range
    range: tuple[float, float] = (0, 1)
    in_points: bool = False  # whether differences are told in hundredths
    title: str | None = None  # as a report writes it, where that is not the name
    unit_power: int = 0  # 1 if the values are in the target's unit, 2 if in its square
    has_usual_rope: bool = True  # whether one size of difference is negligible on all data
    is_biased_by_loo: bool = False  # when pooled over fits that each leave out one row or group
    is_of_one_class: bool = False  # whether only the rows of one actual class count
    row_test: Literal["mcnemar", "delong"] | None = None  # the paired test on one test set

    def merit(self, value: Any) -> Any:
        """The value on a scale on which more is better, for choosing and ranking."""
        if self.higher_is_better is None:
            return 1 - abs(value - 1)
        return value if self.higher_is_better else -value


@dataclass(frozen=True)
class Metric(Scale):
    description: str
    compute: Callable[[Sample], Floats]
    tasks: tuple[Task, ...] = ("classification",)
    needs: Literal["labels", "scores", "probabilities"] = "labels"
    pooled: bool = False  # over the folds of a repeat; otherwise averaged over splits
    fraction: Callable[[Sample], labels.Fraction] | None = None  # set for proportions
    chance: Callable[[Rows], float | None] = lambda rows: None  # the value of a blind guess
    undefined: str = "the errors are too large to compute"  # when there is no value
    usual: bool = True
    two_classes_only: bool = False
    needs_variation: bool = False  # of the predictions, within a split
    two_class_range: tuple[float, float] | None = None  # where it is narrower than `range`
    row_loss: Callable[[Sample], Floats] | None = None  # set where the metric is the mean of these
    is_root: bool = False  # whether it is the square root of that mean
    remark: Callable[[Sample], str | None] = lambda sample: None  # on a value that is defined

    def suits(self, rows: Rows) -> bool:
        return rows.task in self.tasks and (rows.positive is not None or not self.two_classes_only)


def _proportion(
    description: str, fraction: Callable[[Sample], labels.Fraction], **rest: Any
) -> Metric:
    def compute(sample: Sample) -> Floats:
        return labels.macro_mean(fraction(sample))

    return Metric(description, compute, fraction=fraction, in_points=True, **rest)


def _mean_error(description: str, row_loss: Callable[[Sample], Floats], **rest: Any) -> Metric:
    def compute(sample: Sample) -> Floats:
        mean = sample.mean(row_loss(sample))
        return np.sqrt(mean) if rest.get("is_root") else mean

    return _numeric(description, compute, row_loss=row_loss, **rest)


def _numeric(description: str, compute: Callable[[Sample], Floats], **rest: Any) -> Metric:
    loss: dict[str, Any] = {"higher_is_better": False, "range": (0, inf)}
    return Metric(description, compute, tasks=("regression",), **(loss | rest))


def _one_in_classes(rows: Rows) -> float:
    return 1 / rows.n_classes


_RELATIVE: dict[str, Any] = {
    "pooled": True,
    "is_biased_by_loo": True,
    "undefined": "the actual values do not vary",
}
_TO_TRAINING: dict[str, Any] = {
    "usual": False,
    "undefined": "the actual values equal the training mean",
}
_RANKING: dict[str, Any] = {
    "needs": "scores",
    "in_points": True,
    "is_biased_by_loo": True,
    "undefined": "the test rows hold one class",
}
# These shrink with the rarer class's share, so that no one size is negligible everywhere.
_LOSS: dict[str, Any] = {
    "higher_is_better": False,
    "needs": "probabilities",
    "has_usual_rope": False,
}

METRICS: dict[str, Metric] = {
    "accuracy": _proportion(
        "share of rows classified correctly",
        labels.correct_rows,
        chance=_one_in_classes,
        row_test="mcnemar",
    ),
    "error": _proportion(
        "share of rows classified wrongly",
        labels.wrong_rows,
        higher_is_better=False,
        chance=lambda rows: 1 - _one_in_classes(rows),
        row_test="mcnemar",
    ),
    "balanced_accuracy": Metric(
        "mean recall of the classes",
        labels.balanced_accuracy,
        pooled=True,
        chance=_one_in_classes,
        in_points=True,
    ),
    "kappa": Metric(
        "Cohen's kappa: agreement beyond chance",
        labels.kappa,
        range=(-1, 1),
        pooled=True,
        chance=lambda rows: 0.0,
        undefined="only one class occurs and is predicted",
    ),
    "mcc": Metric(
        "Matthews correlation of actual and predicted classes",
        labels.mcc,
        title="MCC",
        range=(-1, 1),
        pooled=True,
        chance=lambda rows: 0.0,
        undefined="only one class occurs, or only one is predicted",
    ),
    "precision": _proportion(
        "share of positive predictions that are right",
        labels.right_positive_calls,
        pooled=True,
        undefined="no row is predicted positive",
        remark=labels.never_predicted,
    ),
    "recall": _proportion(
        "share of positive rows that are found (sensitivity)",
        labels.found_positives,
        is_of_one_class=True,
        pooled=True,
        undefined="no test row is positive",
    ),
    "specificity": _proportion(
        "share of negative rows that are predicted negative",
        labels.found_negatives,
        is_of_one_class=True,
        pooled=True,
        undefined="no test row is negative",
    ),
    "npv": _proportion(
        "share of negative predictions that are right",
        labels.right_negative_calls,
        title="NPV",
        pooled=True,
        undefined="no row is predicted negative",
    ),
    "f1": Metric(
        "harmonic mean of precision and recall",
        labels.f1,
        title="F1",
        pooled=True,
        in_points=True,
        undefined="no row is positive or predicted so",
    ),
    "roc_auc": Metric(
        "chance that a positive row is scored above a negative one",
        ranking.roc_auc,
        title="ROC AUC",
        row_test="delong",
        chance=lambda rows: 0.5,
        **_RANKING,
    ),
    "average_precision": Metric(
        "mean precision at each positive row, by falling score",
        ranking.average_precision,
        **_RANKING,
    ),
    "log_loss": Metric(
        "mean of -ln(probability of the actual class)",
        probabilities.log_loss,
        range=(0, inf),
        **_LOSS,
    ),
    "brier": Metric(
        "mean squared error of the probabilities",
        probabilities.brier,
        title="Brier score",
        range=(0, 2),
        two_class_range=(0, 1),
        **_LOSS,
    ),
    "calibration_slope": Metric(
        "two classes: 1 if calibrated, below 1 if overconfident",
        probabilities.calibration_slope,
        higher_is_better=None,
        range=(-inf, inf),
        needs="probabilities",
        pooled=True,
        undefined="the probabilities are constant, or separate the classes",
        usual=False,
        two_classes_only=True,
        has_usual_rope=False,
        is_biased_by_loo=True,
        needs_variation=True,
    ),
    "rmse": _mean_error(
        "root mean squared error",
        regression.squared_errors,
        title="RMSE",
        unit_power=1,
        is_root=True,
    ),
    "mse": _mean_error("mean squared error", regression.squared_errors, title="MSE", unit_power=2),
    "mae": _mean_error(
        "mean absolute error", regression.absolute_errors, title="MAE", unit_power=1
    ),
    "rse": _numeric(
        "squared error relative to that of the mean", regression.rse, title="RSE", **_RELATIVE
    ),
    "rrse": _numeric("square root of rse", regression.rrse, title="RRSE", **_RELATIVE),
    "rae": _numeric(
        "absolute error relative to that of the mean", regression.rae, title="RAE", **_RELATIVE
    ),
    "correlation": _numeric(
        "Pearson correlation of actual and predicted values",
        regression.correlation,
        is_biased_by_loo=True,
        higher_is_better=True,
        range=(-1, 1),
        pooled=True,
        chance=lambda rows: 0.0,
        undefined="the actual or the predicted values do not vary",
        needs_variation=True,
    ),
    "r2": _numeric(
        "share of the variance explained: 1 - rse",
        regression.r2,
        title="R²",
        higher_is_better=True,
        range=(-inf, 1),
        **_RELATIVE,
    ),
    "rrse_train": _numeric(
        "rrse against the training rows' mean, as in Weka",
        regression.rrse_train,
        title="RRSE (training mean)",
        **_TO_TRAINING,
    ),
    "rae_train": _numeric(
        "rae against the training rows' mean, as in Weka",
        regression.rae_train,
        title="RAE (training mean)",
        **_TO_TRAINING,
    ),
}


def score_split(
    metric: Metric, rows: Rows, predicted: np.ndarray, scores: Floats | None = None
) -> float:
    """One metric on one set of rows, or NaN if it is undefined there.

    `predicted` is coded like `rows.y`, and `scores` has a column for each class. No training
    rows are known here, so the two `_train` metrics take the mean of these rows.
    """
    if not len(rows.y) or (metric.needs != "labels" and scores is None):
        return np.nan
    dtype = np.intp if rows.has_classes else np.float64
    coded = np.asarray(rows.y, dtype), np.asarray(predicted, dtype)
    sample = Sample(Blocks.whole(len(rows.y)), *coded, scores, rows.n_classes, rows.positive)
    return float(metric.compute(sample)[0])
