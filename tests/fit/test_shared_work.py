"""Searches that share work give what separate fits give."""

from dataclasses import replace

import numpy as np
import pytest
from fit.problems import SEED, TEST, TRAIN, chosen, inner_cv, mixed, run
from sklearn import ensemble, neighbors
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from foldwise.domain import Feature
from foldwise.fit.parts.early_stopped import EarlyStopped
from foldwise.fit.parts.pipeline import Pipeline as PipelinePart
from foldwise.fit.tuning.search import Search
from foldwise.steps.encoding import Encoder

GRIDS = {
    "knn": {"n_neighbors": [7, 1, 2, 29, 45], "weights": ["uniform", "distance"]},
    "forest": {"n_estimators": [5, 1, 2], "max_features": [1, 3]},
    "boosting": {"max_iter": [1, 6, 3], "learning_rate": [0.01, 0.5], "min_samples_leaf": [4]},
}
PEERS = {
    "knn": (neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier),
    "forest": (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
    "boosting": (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier),
}
AUC = make_scorer(roc_auc_score, response_method="predict_proba")
AIMS = [(0, "rmse", "neg_root_mean_squared_error"), (2, "roc_auc", AUC), (3, None, None)]


def coarse(n_classes, **roles):
    """Few distinct rows, so that distances and candidates' scores are full of ties."""
    problem = mixed(n_classes, **roles)
    X = np.nan_to_num(problem.X[:, [0, 3, 1]])
    X[:, 2] = X[:, 2] > 170
    features = (*problem.features[::3], Feature("tall", ("no", "yes")))
    return replace(problem, X=X, features=features)


def first_of_the_best(results):
    """GridSearchCV's own rule, but that the rounding in a sum of fold scores breaks no tie."""
    means = results["mean_test_score"]
    return int(np.flatnonzero(means >= means.max() - 1e-13)[0])


@pytest.fixture
def scores(monkeypatch):
    """Each search's scores, by candidate and inner fold."""
    found, winner = [], Search.winner

    def spy(self, candidates, by_fold):
        found.append(np.array(by_fold))
        return winner(self, candidates, by_fold)

    monkeypatch.setattr(Search, "winner", spy)
    return found


@pytest.mark.parametrize("table", [mixed, coarse])
@pytest.mark.parametrize(("n_classes", "metric", "scoring"), AIMS)
@pytest.mark.parametrize("name", GRIDS)
def test_scores_choices_and_predictions_are_those_of_grid_search_cv(
    name, n_classes, metric, scoring, table, scores
):
    problem = table(n_classes)
    if n_classes == 2:  # as in scikit-learn
        problem = replace(problem, rows=replace(problem.rows, positive=1))
    fit = run(problem, name, tune={"grid": GRIDS[name], "metric": metric})
    learner = PEERS[name][bool(n_classes)](**{} if name == "knn" else {"random_state": SEED})
    pipeline = Pipeline(
        [("e", Encoder(problem.features, standardize=name == "knn")), ("m", learner)]
    )
    grid = {f"m__{key}": values for key, values in GRIDS[name].items()}
    cv = inner_cv(3, bool(n_classes))
    peer = GridSearchCV(pipeline, grid, scoring=scoring, cv=cv, refit=first_of_the_best)
    peer.fit(problem.X[TRAIN], problem.rows.y[TRAIN])

    theirs = np.column_stack([peer.cv_results_[f"split{k}_test_score"] for k in range(3)])
    np.testing.assert_allclose(scores[0], theirs, atol=1e-9)
    assert dict(chosen(fit, "parameter")) == {k[3:]: str(v) for k, v in peer.best_params_.items()}
    np.testing.assert_allclose(fit.predicted, peer.predict(problem.X[TEST]), atol=1e-9)
    if n_classes:
        np.testing.assert_allclose(fit.scores, peer.predict_proba(problem.X[TEST]), atol=1e-9)


ROUNDS = {"n_estimators": [1, 9, 4]}
STOPPING = {"early_stopping": True, "n_iter_no_change": 1, "learning_rate": 1.0}
FURTHER = [
    ("knn", {"n_neighbors": [1, 2, 3, 8, 31], "p": [1, 2], "algorithm": ["brute", "auto"]}, {}),
    ("forest", {"n_estimators": [1, 4, 4]}, {"steps": ["pca"], "params": {"max_samples": 0.5}}),
    ("boosting", {"max_iter": [1, 2, 30, 40]}, {"params": STOPPING, "input": "frame"}),
    ("lightgbm", ROUNDS | {"boosting_type": ["gbdt", "dart"]}, {"params": {"subsample": 0.8}}),
    ("xgboost", ROUNDS | {"subsample": [0.5]}, {}),
    ("linear", {"fit_intercept": [True, False], "pca.n_components": [2, 3]}, {"steps": ["pca"]}),
]


@pytest.mark.parametrize("table", [mixed, coarse])
@pytest.mark.parametrize(("n_classes", "metric"), [(0, "mae"), (3, "log_loss")])
@pytest.mark.parametrize(("name", "grid", "settings"), FURTHER, ids=[case[0] for case in FURTHER])
def test_sharing_changes_no_bit_of_any_score(
    name, grid, settings, n_classes, metric, table, scores, monkeypatch
):
    problem = table(n_classes, **{} if name == "knn" else {"weights": 1.0 + np.arange(120) % 3})
    settings = settings | {"weighting": "learner"}
    run(problem, name, tune={"grid": grid, "metric": metric}, **settings)
    for part in (PipelinePart, EarlyStopped):
        monkeypatch.setattr(part, "shares_input", False)
    run(problem, name, tune={"grid": grid, "metric": metric}, **settings)
    assert np.isfinite(scores[0]).all()
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize(
    ("name", "tune", "n_fits"),
    [
        ("knn", {"grid": {"n_neighbors": [1, 3, 5, 7]}}, 1),
        ("forest", {"grid": GRIDS["forest"]}, 2),
        ("boosting", {"random": {"max_iter": {"low": 1, "high": 9, "integer": True}}}, 1),
        ("lightgbm", {"grid": ROUNDS}, 1),
        ("xgboost", {"grid": ROUNDS}, 1),
        ("tree", {"grid": {"max_depth": [1, 2, 3]}}, 3),
    ],
)
def test_each_inner_fold_is_encoded_once_and_one_fit_serves_all_sizes(
    name, tune, n_fits, monkeypatch
):
    calls = []
    for function in (PipelinePart.prepare, PipelinePart.fit_prepared):
        counted = lambda *given, f=function: calls.append(f.__name__) or f(*given)  # noqa: E731
        monkeypatch.setattr(PipelinePart, function.__name__, counted)
    run(mixed(), name, tune=tune)
    assert calls == (["prepare"] + ["fit_prepared"] * n_fits) * 3 + ["prepare"]  # the winner's


def test_one_query_serves_all_numbers_of_neighbours(monkeypatch):
    asked, query = [], neighbors.KNeighborsClassifier.kneighbors

    def spy(self, X, n_neighbors=None, **rest):
        asked.append(n_neighbors)
        return query(self, X, n_neighbors, **rest)

    monkeypatch.setattr(neighbors.KNeighborsClassifier, "kneighbors", spy)
    run(mixed(), "knn", tune={"grid": {"n_neighbors": [1, 3, 5, 7]}})
    assert asked == [8, 8, 8, None]
