"""One scale for a search whose candidates give probabilities or decision values.

The winner differs from split to split, and pooled figures rank the rows of all splits together.
"""

import numpy as np

from foldwise.config.model import ModelConfig
from foldwise.fit.adjustment import fit_calibrator, held_out_scores
from foldwise.fit.fitted import FittedModel
from foldwise.fit.tuning.contest import Contest
from foldwise.fit.weights import weights_of

_LEAST_SLOPE = 1e-3  # on noise the fitted slope may be negative, which would reverse the ranking


def report_log_odds(fitted: FittedModel, winner: ModelConfig, contest: Contest | None) -> None:
    """Make the model's scores log-odds. Its predicted classes and its ranking stay as they are."""
    if fitted.reports_log_odds:  # a search inside this one has seen to it
        return
    fitted.reports_log_odds = True
    if fitted.score_kind == "prob" or contest is None or fitted.learner is None:
        return
    tested = [
        (fold.held_out.rows, held_out_scores(model, fold.held_out))
        for fold in contest.folds
        if (model := fold.fit(winner, fold.context, fold.training)).learner is not None
    ]
    if not tested:
        return
    y = np.concatenate([rows.y for rows, _ in tested])
    scores = np.concatenate([scores for _, scores in tested])
    weights = None
    if weights_of(contest.rows) is not None:
        weights = np.concatenate([rows.roles["weights"] for rows, _ in tested])
    sigmoids = [
        fit_calibrator("sigmoid", scores[:, code], y == code, weights)
        for code in np.asarray(fitted.classes)
    ]
    slopes = np.array([max(each.coef_.item(), _LEAST_SLOPE) for each in sigmoids])
    fitted.log_odds_line = slopes, np.array([each.intercept_.item() for each in sigmoids])
