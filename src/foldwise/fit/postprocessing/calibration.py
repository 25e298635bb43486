"""Learning to map class scores to probabilities."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from foldwise.domain import Floats, Ints
from foldwise.fit.inner import OutOfFold
from foldwise.fit.training import weights_of

_LEAST_SLOPE = 1e-3  # on noise the fitted slope may be negative, which would reverse the ranking


def fit_calibrators(method: str, held_out: OutOfFold, classes: Ints) -> list[Any]:
    """One calibrator for each of these classes, against the rest."""
    rows, scores = held_out
    return [_fit_calibrator(method, scores[:, c], rows.y == c, weights_of(rows)) for c in classes]


def log_odds_line(held_out: OutOfFold, classes: Ints) -> tuple[Floats, Floats]:
    """The slopes and intercepts that make decision values log-odds, and keep their ranking."""
    sigmoids = fit_calibrators("sigmoid", held_out, classes)
    slopes = np.array([max(each.coef_.item(), _LEAST_SLOPE) for each in sigmoids])
    return slopes, np.array([each.intercept_.item() for each in sigmoids])


def _fit_calibrator(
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
