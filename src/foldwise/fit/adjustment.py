"""Calibration and thresholds, learned from out-of-fold scores of the training rows.

scikit-learn's meta-estimators for these need every row tested once and every class in every
fold, which splits by time and rare classes do not give.
"""

import inspect
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from foldwise.config.model import ModelConfig, TunedThreshold
from foldwise.domain import Floats, Rows
from foldwise.errors import InputError
from foldwise.fit.catalog import CALIBRATION_FOLDS
from foldwise.fit.fitted import FittedModel, calibrated, predict_with
from foldwise.fit.inner import InnerScorer, inner_splits
from foldwise.fit.learning import fit_plain
from foldwise.fit.training import FitContext, TrainingSet
from foldwise.fit.weights import weights_of

_MOST_THRESHOLDS = 100  # per round of the search, which then closes in on the best


def fit_adjusted(model: ModelConfig, context: FitContext, data: TrainingSet) -> FittedModel:
    fitted, tuned = _fit_scoring(model, context, data), model.tuned_threshold
    if model.calibrate:
        fitted.score_kind = "prob"
    if fitted.learner is None or fitted.classes is None:
        return fitted
    fitted.positive = data.rows.positive
    if not isinstance(model.threshold, TunedThreshold):
        fitted.threshold = model.threshold
    if model.calibrate or tuned:
        rows, scores = _out_of_fold(
            model, context, data, tuned.folds if tuned else CALIBRATION_FOLDS
        )
    if model.calibrate:
        # With two classes, one calibrator serves both.
        classes = fitted.classes[1:] if len(fitted.classes) == 2 else fitted.classes
        fitted.calibrators = [
            fit_calibrator(model.calibrate, scores[:, c], rows.y == c, weights_of(rows))
            for c in classes
        ]
    if tuned and fitted.positive is not None:
        if fitted.calibrators:
            scores = calibrated(fitted.calibrators, scores)
        fitted.threshold = _threshold(tuned, context, rows, scores[:, fitted.positive])
        fitted.choices.append(("threshold", "threshold", repr(fitted.threshold)))
    return fitted


def _fit_scoring(model: ModelConfig, context: FitContext, data: TrainingSet) -> FittedModel:
    fitted = fit_plain(model, context, data)
    if model.calibrate and hasattr(fitted.learner, "decision_function"):
        fitted.learner_kind = "score"  # a sigmoid fits these better than probabilities
    return fitted


def _out_of_fold(
    model: ModelConfig, context: FitContext, data: TrainingSet, folds: int
) -> tuple[Rows, Floats]:
    """The rows that were tested, and their scores."""
    tested, held_out = [], []
    for train, test in inner_splits(context, folds, data.rows):
        fitted = _fit_scoring(model, context, data.take(train))
        if fitted.learner is not None:
            held_out.append(held_out_scores(fitted, data.take(test)))
            tested.append(test)
    if not tested or data.take(np.concatenate(tested)).has_one_class:
        raise InputError(
            "A class has too few training rows to calibrate or to tune a threshold on. "
            "Leave out `calibrate`, and give `threshold` as a number."
        )
    return data.rows.take(np.concatenate(tested)), np.concatenate(held_out)


def held_out_scores(fitted: FittedModel, held_out: TrainingSet) -> Floats:
    """A column per class, which is NaN for a class that the fit lacked."""
    n_classes = held_out.rows.n_classes
    scores = predict_with(fitted, held_out.inputs, n_classes).scores
    is_known = np.isin(np.arange(n_classes), np.asarray(fitted.classes))
    return np.where(is_known, np.asarray(scores), np.nan)


def fit_calibrator(
    method: str, scores: Floats, is_class: NDArray[np.bool_], weights: Floats | None
) -> Any:
    # Platt's targets take weights for counts, and would learn nothing from weights that sum to 1.
    weights = np.ones(len(scores)) if weights is None else weights / min(weights.mean(), 1)
    is_known = ~np.isnan(scores)
    if is_known.any():
        scores, is_class, weights = scores[is_known], is_class[is_known], weights[is_known]
    scores = np.nan_to_num(scores)  # a class that no fit knew gets its share of the rows
    if method == "isotonic":
        return IsotonicRegression(out_of_bounds="clip").fit(scores, is_class.astype(float), weights)
    # Platt's targets stop short of 0 and 1, so separable scores still give a finite slope.
    n_in, n_out = weights[is_class].sum(), weights[~is_class].sum()
    target = np.where(is_class, (n_in + 1) / (n_in + 2), 1 / (n_out + 2))
    # From version 1.10, scikit-learn takes the penalty as `alpha` in place of `C`.
    has_alpha = "alpha" in inspect.signature(LogisticRegression).parameters
    no_penalty = {"alpha": 0.0} if has_alpha else {"C": 1e12}
    return LogisticRegression(**no_penalty, tol=1e-8, max_iter=1000).fit(
        np.tile(scores, 2)[:, None],
        np.repeat([1, 0], len(scores)),
        sample_weight=np.concatenate([target, 1 - target]) * np.tile(weights, 2),
    )


def _reaching(share: float, scores: Floats, rows: Rows, chosen: NDArray[np.bool_]) -> float:
    """The lowest score at or below which this share of the chosen rows' weight lies."""
    weights = rows.roles.get("weights", np.ones(len(scores)))[chosen]
    order = np.argsort(scores[chosen])
    needed = share * weights.sum() * (1 - 1e-12)
    return float(scores[chosen][order[np.searchsorted(weights[order].cumsum(), needed)]])


def _threshold(tuned: TunedThreshold, context: FitContext, rows: Rows, scores: Floats) -> float:
    positive = rows.positive or 0
    if tuned.recall is not None:
        return -_reaching(tuned.recall, -scores, rows, rows.y == positive)
    if tuned.specificity is not None:
        return _above(_reaching(tuned.specificity, scores, rows, rows.y != positive))
    scorer, values = InnerScorer.of(tuned.metric, context, rows), np.unique(scores)
    cuts = np.append(values[0], values[:-1] / 2 + values[1:] / 2)
    if not scorer.entry.usual:  # by a cost, for one, it may be best to call no row positive
        cuts = np.append(cuts, _above(values[-1]))
    while True:
        stride = -(-len(cuts) // _MOST_THRESHOLDS)
        labels = (np.where(scores >= cut, positive, 1 - positive) for cut in cuts[::stride])
        found = np.array([scorer.score_labels(rows, predicted) for predicted in labels])
        if np.isnan(found).all():
            raise InputError(
                f"{tuned.metric} is undefined at every threshold. Tune it for another metric."
            )
        ties = np.flatnonzero(found == np.nanmax(found))
        best = ties[len(ties) // 2] * stride
        if stride == 1:
            return float(cuts[best])
        cuts = cuts[max(0, best - stride) : best + stride + 1]


def _above(score: float) -> float:
    return float(np.nextafter(score, np.inf))
