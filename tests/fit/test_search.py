import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from fit.own import Spy
from fit.problems import (
    TEST,
    TRAIN,
    assert_same,
    chosen,
    inner_cv,
    mixed,
    plain_encoder,
    run,
    with_target,
)
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from foldwise.config.resampling import Resampling
from foldwise.domain import Feature
from foldwise.errors import InputError
from foldwise.fit import StepCache

SPY = "fit.own.Spy"


@pytest.fixture(autouse=True)
def _fresh_spy():
    Spy.fitted.clear()
    Spy.asked.clear()


def numbered(**rows):
    """The only column is the row's number."""
    return replace(mixed(**rows), X=np.arange(120.0)[:, None], features=(Feature("row"),))


@pytest.mark.parametrize(
    ("n_classes", "metric", "scoring"),
    [(3, None, "accuracy"), (2, "roc_auc", "roc_auc"), (0, None, "neg_root_mean_squared_error")],
)
def test_tuning_equals_a_grid_search(n_classes, metric, scoring):
    problem, values = mixed(n_classes), [1, 5, 11, 55]
    fit = run(problem, "knn", tune={"grid": {"n_neighbors": values}, "metric": metric})
    knn = KNeighborsClassifier() if n_classes else KNeighborsRegressor()
    key, cv = f"{type(knn).__name__.lower()}__n_neighbors", inner_cv(3, bool(n_classes))
    peer = GridSearchCV(make_pipeline(plain_encoder(), knn), {key: values}, scoring=scoring, cv=cv)
    assert_same(fit, peer, problem)
    assert chosen(fit, "parameter") == [("n_neighbors", str(peer.best_params_[key]))]


def test_a_random_search_draws_from_ranges_and_reaches_the_steps():
    space = {
        "C": {"low": 0.1, "high": 10, "log": True},
        "pca.n_components": {"low": 2, "high": 4, "integer": True},
    }
    fit = run(mixed(), "svm", steps=["pca"], tune={"random": space, "trials": 4})
    values = dict(chosen(fit, "parameter"))
    C, width = float(values["C"]), int(values["pca.n_components"])
    assert 0.1 <= C <= 10 and 2 <= width <= 4
    fixed = run(mixed(), "svm", steps=[{"pca": {"n_components": width}}], params={"C": C})
    np.testing.assert_array_equal(fit.scores, fixed.scores)


@pytest.mark.filterwarnings("ignore")
def test_a_failing_candidate_loses_and_the_cause_is_told_when_all_fail():
    fit = run(mixed(), "knn", tune={"grid": {"n_neighbors": [500, 3]}})
    assert chosen(fit, "parameter") == [("n_neighbors", "3")]
    with pytest.raises(ValueError, match="Expected n_neighbors <= n_samples_fit"):
        run(mixed(), "knn", tune={"grid": {"n_neighbors": [500, 600]}})


def test_an_undefined_inner_score_never_picks_the_first_candidate():
    problem = with_target(mixed(), (np.arange(120) > 1) * 1)  # one inner fold has one class
    tune = {"grid": {"min_samples_split": [500, 2]}, "metric": "roc_auc"}
    problem = replace(problem, X=problem.rows.y[:, None] * 1.0, features=(Feature("clue"),))
    assert chosen(run(problem, "tree", tune=tune), "parameter") == [("min_samples_split", "2")]
    with pytest.raises(InputError, match="correlation is undefined in every inner fold"):
        run(mixed(0), "tree", tune={"grid": {"min_samples_split": [500]}, "metric": "correlation"})


def test_select_picks_the_best_suited_model_and_keeps_one_kind_of_scores():
    models = {name: {"learner": name} for name in ("baseline", "model_tree", "linear")}
    fit = run(mixed(), "select", params={"models": models})
    assert (chosen(fit, "model"), fit.score_kind) == ([("select", "linear")], "prob")
    models["svm"] = {"learner": "svm", "params": {"C": 1e-6}}
    mixed_kinds = run(mixed(), "select", params={"models": models})
    assert mixed_kinds.score_kind == "score"
    np.testing.assert_allclose(1 / (1 + np.exp(-mixed_kinds.scores)), run(mixed(), "linear").scores)


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_calibration_equals_scikit_learns(method, n_classes):
    pipeline, problem = make_pipeline(plain_encoder(), SVC()), mixed(n_classes)
    peer = CalibratedClassifierCV(pipeline, method=method, cv=inner_cv(5), ensemble=False)
    assert_same(run(problem, "svm", calibrate=method), peer, problem, atol=1e-4)


def test_calibration_copes_with_a_class_of_one_row():
    y = mixed(2).rows.y.copy()
    y[5] = 2
    fit = run(with_target(mixed(3), y), "svm", calibrate="sigmoid")
    assert fit.scores.sum(axis=1) == pytest.approx(1)
    assert (fit.predicted == y[TEST]).mean() > 0.7


def test_a_fixed_threshold_applies_to_the_positive_class():
    fit = run(mixed(), "linear", threshold=0.1)
    assert ((fit.predicted == 0) == (fit.scores[:, 0] >= 0.1)).all()
    assert (fit.predicted == 0).sum() > (run(mixed(), "linear").predicted == 0).sum()


def test_tuned_thresholds_meet_their_aim_out_of_fold():
    problem = mixed()
    X, y = problem.X[TRAIN], problem.rows.y[TRAIN]
    peer = make_pipeline(plain_encoder(), LogisticRegression())
    scores = cross_val_predict(peer, X, y, cv=inner_cv(3), method="predict_proba")[:, 0]

    def threshold(**aim):
        return float(chosen(run(problem, "linear", threshold=aim), "threshold")[0][1])

    cut = threshold(recall=0.9)
    assert (scores[y == 0] > cut + 1e-9).mean() < 0.9 <= (scores[y == 0] > cut - 1e-9).mean()
    best = max(f1_score(y == 0, scores >= score) for score in scores)
    assert f1_score(y == 0, scores >= threshold(metric="f1")) == best


@pytest.mark.parametrize("by", ["row", "groups", "times"])
@pytest.mark.parametrize(
    "model",
    [
        {"learner": SPY, "steps": ["wrapper", SPY], "tune": {"grid": {"knob": [0, 1]}}},
        {"learner": "select", "params": {"models": {"spy": {"learner": SPY, "steps": [SPY]}}}},
        {"learner": SPY, "steps": [SPY], "calibrate": "isotonic", "threshold": {"metric": "f1"}},
    ],
)
def test_no_step_or_search_sees_a_test_row_and_inner_splits_follow_the_scheme(model, by):
    run(numbered(**{} if by == "row" else {by: np.arange(120) // 5}), **model)
    assert set().union(*Spy.fitted) == set(TRAIN)
    assert Spy.asked[-1] == (set(TRAIN), set(TEST))
    inner = [call for call in Spy.asked if call != Spy.asked[-1]]
    assert len(inner) >= 3
    for seen, asked in inner:
        assert asked <= set(TRAIN) - seen
        if by == "groups":
            assert not {row // 5 for row in seen} & {row // 5 for row in asked}
        if by == "times":
            assert max(seen) // 5 < min(asked) // 5


def test_selection_and_tuning_score_at_chance_on_random_labels():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 2000)), rng.permutation(100) % 2
    features = tuple(Feature(f"x{column}") for column in range(2000))
    problem, rows = replace(with_target(mixed(), y), X=X, features=features), np.arange(100)
    model = {"steps": ["correlation"], "tune": {"grid": {"correlation.k": [10, 50]}}}
    tests = [rows[fold::5] for fold in range(5)]
    right = [
        run(problem, "linear", np.delete(rows, t), t, **model).predicted == y[t] for t in tests
    ]
    assert 0.35 < np.mean(right) < 0.65  # three standard errors
    assert (run(problem, "linear", rows, rows, **model).predicted == y).mean() > 0.75


def test_tuning_the_learner_fits_a_step_once_per_inner_fold():
    run(numbered(), "tree", steps=[SPY], tune={"grid": {"max_depth": [1, 2, 3, 4]}})
    assert len(Spy.fitted) == 3 + 1


def test_models_share_a_step_only_on_the_same_rows_with_the_same_parameters(tmp_path):
    for learner in ("tree", "baseline"):
        run(numbered(), learner, steps=[SPY], cache=StepCache(tmp_path))
    assert len(Spy.fitted) == 1
    run(numbered(), "tree", steps=[{SPY: {"knob": 1}}], cache=StepCache(tmp_path))
    run(numbered(), "tree", train=TRAIN[1:], steps=[SPY], cache=StepCache(tmp_path))
    assert len(Spy.fitted) == 3


def test_the_cache_changes_no_result(tmp_path):
    steps = ["wilson", "cfs", {"wrapper": {"k": 2}}, {"autoencoder": {"max_iter": 10}}]
    for learner in ("linear", "knn", "linear"):
        cached = run(mixed(), learner, steps=steps, cache=StepCache(tmp_path))
        plain = run(mixed(), learner, steps=steps)
        np.testing.assert_array_equal(cached.scores, plain.scores)
        assert cached.choices == plain.choices


def test_jobs_that_want_a_step_at_once_fit_it_once(tmp_path):
    fits = []

    def fit_slowly():
        fits.append(time.sleep(0.05))
        return "fitted"

    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda _: StepCache(tmp_path).get("key", fit_slowly), range(3))
    assert (list(found), len(fits)) == (["fitted"] * 3, 1)


def test_tuning_respects_both_groups_and_time():
    rows = np.arange(120)
    problem = mixed(groups=rows // 4, times=rows // 4 + rows % 4)
    problem = replace(problem, resampling=Resampling(scheme="temporal"))
    fit = run(problem, "knn", steps=[{"wrapper": {"k": 1}}], tune={"grid": {"n_neighbors": [1, 3]}})
    assert len(chosen(fit, "parameter")) == len(chosen(fit, "attribute")) == 1


def test_a_failing_candidate_is_named_with_its_cause():
    with pytest.warns(UserWarning, match="candidate n_neighbors = 500 failed.*n_samples_fit"):
        fit = run(mixed(), "knn", tune={"grid": {"n_neighbors": [500, 3]}})
    assert chosen(fit, "parameter") == [("n_neighbors", "3")]
