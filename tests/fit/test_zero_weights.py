"""A row of weight 0 is as good as absent."""

from dataclasses import replace

import numpy as np
import pytest
from fit.problems import TRAIN, mixed, run, run_object
from sklearn.linear_model import LinearRegression
from sklearn.svm import SVC

from foldwise.errors import InputError
from foldwise.given.arrays import FitArguments

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

WEIGHTS = np.random.default_rng(2).integers(0, 4, 120).astype(float)
EARLY_ZEROS = {"times": np.arange(120), "weights": (np.arange(120) >= 20) * 1.0}
MODELS = {
    "svm": {},
    "tree": {"params": {"min_samples_leaf": 8}},
    "forest": {"params": {"n_estimators": 3}},
    "boosting": {"params": {"max_iter": 3}},
    "mlp": {"params": {"max_iter": 3}},
    "lightgbm": {"params": {"early_stopping_rounds": 2, "min_child_samples": 5}},
    "xgboost": {"params": {"n_estimators": 3, "subsample": 0.7}},
    "catboost": {"params": {"n_estimators": 3}},
    "pca": {"learner": "linear", "steps": [{"pca": {"n_components": 2}}], "weighting": "learner"},
    "tuned": {"learner": "svm", "tune": {"random": {"C": {"low": 0.1, "high": 9}}, "trials": 3}},
    "select": {"params": {"models": {"svm": {"learner": "svm"}, "tree": {"learner": "tree"}}}},
}


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_the_same_without_the_rows_of_weight_0(name, n_classes):
    problem = replace(mixed(n_classes, weights=WEIGHTS), prediction_interval=0.8)
    model = {"learner": name} | MODELS[name]
    fit, without = (run(problem, train=t, **model) for t in (TRAIN, TRAIN[WEIGHTS[TRAIN] > 0]))
    for part in ("predicted", "scores", "columns", "choices"):
        np.testing.assert_equal(getattr(fit, part), getattr(without, part))


def test_a_model_that_is_fitted_without_weights_learns_from_every_row():
    candidates = {"near": {"learner": "knn", "weighting": "metrics"}}
    plain = run(mixed(), "knn")
    for model in (candidates["near"], {"learner": "select", "params": {"models": candidates}}):
        np.testing.assert_array_equal(run(mixed(weights=WEIGHTS), **model).scores, plain.scores)


def test_an_object_that_gets_x_as_it_was_given_gets_every_row_as_in_scikit_learn(tmp_path):
    problem = mixed(weights=WEIGHTS)
    problem = replace(problem, given=FitArguments(np.nan_to_num(problem.X)))
    assert run_object(problem, SVC(), tmp_path).model.learner.shape_fit_[0] == len(TRAIN)


@pytest.mark.parametrize("learner", ["baseline", "linear", "object"])
def test_early_rows_of_weight_0_leave_an_interval_by_time(learner, tmp_path):
    problem = replace(mixed(0, **EARLY_ZEROS), prediction_interval=0.8)
    if learner == "object":
        problem = replace(problem, given=FitArguments(np.nan_to_num(problem.X)))
        fit = run_object(problem, LinearRegression(), tmp_path)
    else:
        fit = run(problem, learner)
    assert 0 < fit.model.half_width < np.inf


def test_training_rows_that_all_have_weight_0_are_named_as_the_cause():
    with pytest.raises(InputError, match="All 20 training rows of a split have the weight 0"):
        run(mixed(0, **EARLY_ZEROS), "linear", train=np.arange(20))
