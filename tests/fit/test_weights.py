from dataclasses import replace

import numpy as np
import pytest
from fit.problems import (
    SEED,
    TEST,
    TRAIN,
    chosen,
    inner_cv,
    mixed,
    plain_encoder,
    refusal,
    run,
    run_object,
)
from sklearn import dummy, ensemble, linear_model, naive_bayes, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import f1_score, recall_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.domain import Feature
from foldwise.fit import StepCache

WEIGHTS = np.random.default_rng(1).uniform(0.2, 4, 120)
COUNTS = np.random.default_rng(2).integers(0, 4, 120)


def complete(n_classes=2, weights=WEIGHTS):
    """Numbers alone with none missing, so that a peer needs no encoder."""
    problem = mixed(n_classes, weights=weights)
    X = np.nan_to_num(problem.X - [0, 170, 0, 0, 70])
    return replace(problem, X=X, features=tuple(Feature(f.name) for f in problem.features))


def weighted(peer, problem, rows=TRAIN):
    weights = problem.rows.roles["weights"][rows]
    keys = [f"{name}__sample_weight" for name, _ in getattr(peer, "steps", ())]
    given = dict.fromkeys(keys or ["sample_weight"], weights)
    return peer.fit(problem.X[rows], problem.rows.y[rows], **given)


@pytest.mark.parametrize(
    ("learner", "params", "peer"),
    [
        ("baseline", {}, dummy.DummyClassifier()),
        ("baseline", {}, dummy.DummyRegressor()),
        ("tree", {"max_depth": 3}, tree.DecisionTreeRegressor(max_depth=3, random_state=SEED)),
        ("naive_bayes", {}, naive_bayes.GaussianNB()),
        ("linear", {}, make_pipeline(StandardScaler(), linear_model.LogisticRegression())),
        ("linear", {}, linear_model.LinearRegression()),
        ("svm", {}, make_pipeline(StandardScaler(), svm.SVR())),
        ("forest", {"n_estimators": 4}, ensemble.RandomForestClassifier(4, random_state=SEED)),
        ("boosting", {"max_iter": 4}, ensemble.HistGradientBoostingRegressor(max_iter=4)),
    ],
)
def test_weighted_fits_equal_scikit_learns(learner, params, peer):
    has_classes = hasattr(peer, "predict_proba")
    problem = complete(2 if has_classes else 0)
    fit, peer = run(problem, learner, params=params), weighted(peer, problem)
    expected = (peer.predict_proba if has_classes else peer.predict)(problem.X[TEST])
    np.testing.assert_allclose(fit.scores if has_classes else fit.predicted, expected, atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        {"learner": "naive_bayes"},
        {"learner": "linear", "params": {"tol": 1e-10}},
        {"learner": "linear", "params": {"tol": 1e-10}, "steps": ["minmax"]},
        {"learner": "linear", "params": {"tol": 1e-10}, "steps": ["standardize"]},
    ],
)
def test_a_whole_weight_counts_as_that_many_rows_in_imputing_scaling_and_learning(model):
    fit = run(mixed(3, weights=COUNTS * 1.0), **model)
    repeated = run(mixed(3), train=TRAIN.repeat(COUNTS[TRAIN]), **model)
    np.testing.assert_allclose(fit.scores, repeated.scores, atol=1e-5)


@pytest.mark.parametrize(
    "model",
    [
        {"learner": "forest", "params": {"n_estimators": 3}},
        {"learner": "svm", "calibrate": "sigmoid", "threshold": {"metric": "f1"}},
        {"learner": "linear", "tune": {"grid": {"C": [0.01, 1]}}},
    ],
)
def test_weights_of_one_change_no_bit(model):
    fit, plain = run(mixed(weights=np.ones(120)), **model), run(mixed(), **model)
    np.testing.assert_array_equal(fit.scores, plain.scores)
    assert fit.choices == plain.choices


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_weighted_calibration_equals_scikit_learns(method):
    problem = complete()
    learner = linear_model.RidgeClassifier()
    peer = CalibratedClassifierCV(learner, method=method, cv=inner_cv(5), ensemble=False)
    fit = run(problem, "sklearn.linear_model.RidgeClassifier", calibrate=method)
    expected = weighted(peer, problem).predict_proba(problem.X[TEST])
    np.testing.assert_allclose(fit.scores, expected, atol=1e-4)


def test_weights_that_sum_to_one_still_calibrate():
    model = {"learner": "svm", "calibrate": "sigmoid", "weighting": "metrics"}
    fit = run(mixed(weights=np.full(120, 1 / 120)), **model)
    np.testing.assert_allclose(fit.scores, run(mixed(), **model).scores, atol=1e-6)


def test_a_search_fits_and_scores_with_the_weights():
    problem, depths = complete(0, WEIGHTS**4), [1, 2, 3, 4, 6]
    learner = tree.DecisionTreeRegressor(random_state=SEED)
    scoring, cv = "neg_root_mean_squared_error", inner_cv(3, classification=False)
    peer = weighted(GridSearchCV(learner, {"max_depth": depths}, scoring=scoring, cv=cv), problem)
    fit = run(problem, "tree", tune={"grid": {"max_depth": depths}})
    np.testing.assert_allclose(fit.predicted, peer.predict(problem.X[TEST]))


@pytest.mark.parametrize("weights", [np.ones(120), WEIGHTS])
def test_thresholds_meet_their_weighted_aim_out_of_fold(weights):
    problem, weights = mixed(weights=weights), weights[TRAIN]
    X, y = problem.X[TRAIN], problem.rows.y[TRAIN]
    peer = make_pipeline(plain_encoder(), linear_model.LogisticRegression())
    scores = cross_val_predict(peer, X, y, cv=inner_cv(3), method="predict_proba")[:, 0]

    def threshold(**aim):
        fit = run(problem, "linear", threshold=aim, weighting="metrics")
        return float(chosen(fit, "threshold")[0][1])

    def at(cut, metric=recall_score, of=True):
        return metric(y == 0, scores >= cut, sample_weight=weights, pos_label=of)

    cut = threshold(recall=0.8)
    assert at(cut + 1e-9) < 0.8 <= at(cut - 1e-9)
    cut = threshold(specificity=0.9)
    assert at(cut - 1e-9, of=False) < 0.9 <= at(cut + 1e-9, of=False)
    best = max(at(score, f1_score) for score in scores)
    assert at(threshold(metric="f1"), f1_score) == pytest.approx(best)


def test_each_step_of_a_pipeline_that_takes_weights_gets_them(tmp_path):
    problem = complete()
    mine = make_pipeline(StandardScaler(), linear_model.LogisticRegression())
    fit = run_object(problem, mine, tmp_path)
    np.testing.assert_allclose(fit.scores, weighted(mine, problem).predict_proba(problem.X[TEST]))
    with pytest.raises(AssertionError, match="cannot take the rows' weights"):
        run_object(problem, make_pipeline(StandardScaler(), KNeighborsClassifier()), tmp_path)


def test_a_weighted_step_is_not_shared_with_an_unweighted_one(tmp_path):
    model = {"learner": "linear", "steps": ["sklearn.preprocessing.StandardScaler"]}
    run(complete(), cache=StepCache(tmp_path), weighting="metrics", **model)
    cached = run(complete(), cache=StepCache(tmp_path), **model)
    np.testing.assert_array_equal(cached.scores, run(complete(), **model).scores)


@pytest.mark.parametrize(
    ("model", "told", "way_out"),
    [
        ({"learner": "knn"}, "knn cannot take", "metrics"),
        ({"learner": "linear", "steps": ["pca"]}, "step pca cannot take", "learner"),
        ({"learner": "linear", "steps": ["wilson"]}, "step wilson cannot take", "learner"),
        ({"learner": "linear", "steps": ["fit.own.Doubling"]}, "have no weights", "metrics"),
        (
            {"learner": "select", "params": {"models": {"near": {"learner": "knn"}}}},
            "near: knn cannot take",
            "metrics",
        ),
    ],
)
def test_what_cannot_take_weights_is_refused_with_a_way_out(model, told, way_out):
    problem = mixed(weights=WEIGHTS)
    assert told in refusal(problem, **model)
    assert f"`weighting: {way_out}`" in refusal(problem, **model)
    fit, plain = run(problem, weighting=way_out, **model), run(mixed(), **model)
    assert np.array_equal(fit.scores, plain.scores) == (way_out == "metrics")
