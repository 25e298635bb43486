"""`select` among models with probabilities and models with decision values."""

from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
from fit.problems import chosen, mixed, run, saved_and_loaded, with_target
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from foldwise.domain import Feature
from foldwise.fit import predict_with
from foldwise.fit.tuning.search import Search

ROWS = np.arange(600)


def select(*learners):
    return {"learner": "select", "params": {"models": {n: {"learner": n} for n in learners}}}


def noisy(n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    y = np.searchsorted([0.4, 1.8][: n_classes - 1], X.sum(axis=1) + rng.normal(size=600))
    features = tuple(Feature(f"x{k}") for k in range(3))
    return replace(with_target(mixed(n_classes), y), X=X, features=features)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_every_split_stores_log_odds_and_ranks_as_its_winner_does(n_classes, monkeypatch):
    turns = cycle([0, 1])
    monkeypatch.setattr(Search, "winner", lambda self, candidates, _: candidates[next(turns)])
    problem, tests = noisy(n_classes), np.split(ROWS, 10)
    y, winners, pooled, own = problem.rows.y, [], [], {"linear": [], "svm": []}
    for test in tests:
        split = {"train": np.delete(ROWS, test), "test": test}
        fit = run(problem, **select("linear", "svm"), **split)
        [(_, winner)] = chosen(fit, "model")
        for name, fits in own.items():
            fits.append(run(problem, name, **split))
        alone = own[winner][-1]
        assert fit.score_kind == "score"
        np.testing.assert_array_equal(fit.predicted, alone.predicted)
        np.testing.assert_array_equal(fit.scores.argsort(axis=0), alone.scores.argsort(axis=0))
        winners += [winner] * len(test)
        pooled.append(fit.scores[:, 0])
    pooled, winners = np.concatenate(pooled), np.array(winners)
    of_candidates = (np.concatenate([fit.scores[:, 0] for fit in fits]) for fits in own.values())
    worse = min(roc_auc_score(y == 0, scores) for scores in of_candidates)
    # A sigmoid only roughly fits the votes that svm gives with three classes.
    assert roc_auc_score(y == 0, pooled) > worse - (0.01 if n_classes == 3 else 0)
    # As probabilities, the scores of svm come nearer to those of linear, the true model.
    linear = np.concatenate([fit.scores[:, 0] for fit in own["linear"]])
    gaps = np.abs(expit(pooled) - linear)
    assert gaps[winners == "linear"].max() < 1e-9
    raw = np.concatenate([fit.scores[:, 0] for fit in own["svm"]])
    assert gaps[winners == "svm"].mean() < np.abs(expit(raw) - linear)[winners == "svm"].mean()


@pytest.mark.parametrize("learners", [("tree", "svm"), ("baseline", "svm")])
@pytest.mark.parametrize("y", [np.arange(120) % 2, np.arange(120) % 2 + (np.arange(120) == 3)])
def test_certain_answers_noise_and_rare_classes_give_finite_scores_that_are_saved(learners, y):
    problem = with_target(mixed(3), y)
    fit = run(problem, **select(*learners))
    scores = predict_with(fit.model, problem.X, 3).scores
    assert np.isfinite(scores).all()
    loaded = saved_and_loaded(fit.model)
    np.testing.assert_array_equal(predict_with(loaded, problem.X, 3).scores, scores)


def test_candidates_of_one_kind_keep_their_scores():
    for learner in ("linear", "svm"):
        fit = run(mixed(), **select(learner))
        np.testing.assert_array_equal(fit.scores, run(mixed(), learner).scores)
