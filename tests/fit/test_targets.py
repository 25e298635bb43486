"""Transformed and awkward targets, prediction intervals, and thresholds for a cost."""

from dataclasses import replace

import numpy as np
import pytest
from fit.problems import (
    TEST,
    TRAIN,
    assert_same,
    inner_cv,
    mixed,
    plain_encoder,
    refusal,
    run,
    saved_and_loaded,
    with_target,
)
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.domain import Feature, Rows
from foldwise.fit import Problem, describe, fit_final, fit_split, predict_with
from foldwise.fit.postprocessing import calibration
from foldwise.fit.postprocessing.conformal import conformal_quantile, rows_needed
from foldwise.score import available_metrics

Y = mixed(0).rows.y
SKEWED = with_target(mixed(0), np.exp(Y / 3) + 1)


@pytest.mark.parametrize(
    ("name", "forward", "back"),
    [("log", np.log, np.exp), ("log1p", np.log1p, np.expm1), ("sqrt", np.sqrt, np.square)],
)
def test_a_transformed_target_equals_scikit_learns(name, forward, back):
    linear = make_pipeline(plain_encoder(), LinearRegression())
    peer = TransformedTargetRegressor(linear, func=forward, inverse_func=back)
    assert_same(run(SKEWED, "linear", target_transform=name), peer, SKEWED)


def test_a_target_that_a_transform_cannot_take_is_refused():
    assert "the lowest value is -" in refusal(mixed(0), "linear", target_transform="sqrt")
    counts = with_target(mixed(0), np.arange(120.0))
    assert "Use log1p" in refusal(counts, "linear", target_transform="log")
    assert refusal(counts, "linear", target_transform="log1p") is None
    assert "is for regression" in refusal(mixed(2), "linear", target_transform="log")


@pytest.mark.parametrize(("unit", "offset"), [(1e-12, 0), (1, 1.7e9)])
@pytest.mark.parametrize(
    ("learner", "params"),
    [
        ("tree", {"min_samples_leaf": 8}),
        ("forest", {"n_estimators": 3, "min_samples_leaf": 8}),
        ("boosting", {"max_iter": 5}),
        ("model_tree", {}),
        ("linear", {}),
        ("knn", {}),
    ],
)
def test_the_targets_unit_and_offset_do_not_matter(learner, params, unit, offset):
    fit = run(with_target(mixed(0), Y * unit + offset), learner, params=params)
    expected = run(mixed(0), learner, params=params).predicted
    np.testing.assert_allclose((fit.predicted - offset) / unit, expected, atol=1e-4)


def test_a_tiny_target_keeps_its_units_in_parameters_and_descriptions():
    tiny = run(with_target(mixed(0), Y * 1e-12), "tree", params={"ccp_alpha": 0.3e-24})
    usual = run(mixed(0), "tree", params={"ccp_alpha": 0.3})
    np.testing.assert_allclose(tiny.predicted * 1e12, usual.predicted)
    assert "e-12 (" in describe(saved_and_loaded(tiny.model), None)


def test_a_learner_that_may_lose_a_tiny_target_warns():
    with pytest.warns(UserWarning, match="svm may take it for a constant"):
        run(with_target(mixed(0), Y * 1e-12), "svm")
    fit = run(with_target(mixed(0), Y * 1e-12), "svm", target_transform="standardize")
    peer = TransformedTargetRegressor(
        make_pipeline(plain_encoder(), SVR()), transformer=StandardScaler()
    )
    assert_same(replace(fit, predicted=fit.predicted * 1e12), peer, mixed(0), atol=1e-2)


def test_an_interval_is_the_conformal_quantile_of_out_of_fold_errors():
    problem = replace(mixed(0), prediction_interval=0.9)
    peer, cv = make_pipeline(plain_encoder(), LinearRegression()), inner_cv(5, False)
    errors = np.abs(cross_val_predict(peer, problem.X[TRAIN], Y[TRAIN], cv=cv) - Y[TRAIN])
    fit, half = run(problem, "linear"), np.sort(errors)[81]  # rank ⌈0.9 · 91⌉
    np.testing.assert_array_equal(fit.predicted, run(mixed(0), "linear").predicted)
    np.testing.assert_allclose(fit.columns["lower"], fit.predicted - half)
    np.testing.assert_allclose(fit.columns["upper"], fit.predicted + half)
    other = with_target(problem, np.where(np.isin(np.arange(120), TEST), 1e3, Y))
    np.testing.assert_equal(run(other, "linear").columns, fit.columns)


def test_a_saved_model_gives_intervals_that_follow_its_transform():
    model = ModelConfig(learner="linear", target_transform="log")
    final = fit_final(model, replace(SKEWED, prediction_interval=0.8))
    found = predict_with(saved_and_loaded(final), SKEWED.X, None)
    np.testing.assert_allclose(found.columns["upper"] / found.predicted, np.exp(final.half_width))
    np.testing.assert_allclose(found.predicted / found.columns["lower"], np.exp(final.half_width))


@pytest.mark.parametrize("level", [0.5, 0.8, 0.9, 0.95, 0.99])
def test_too_few_errors_give_an_infinite_interval(level):
    n = rows_needed(level)
    assert conformal_quantile(np.arange(n + 0.0), level) == n - 1
    assert n == 1 or conformal_quantile(np.arange(n - 1.0), level) == np.inf


@pytest.mark.parametrize("is_weighted", [False, True])
def test_intervals_cover_their_level_of_new_rows(is_weighted):
    covered, model = [], ModelConfig(learner="tree", params={"max_depth": 3})
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.uniform(size=(800, 2))
        y = 3 * X[:, 0] + rng.standard_t(3, 800) * X[:, 1]
        weights = X[:, 1] ** 2 if is_weighted else np.ones(800)  # on the noisy rows
        rows, features = (
            Rows("regression", y, roles={"weights": weights}),
            (Feature("a"), Feature("b")),
        )
        problem = Problem(X, features, rows, Resampling(), seed, prediction_interval=0.9)
        ends = fit_split(model, problem, np.arange(300), np.arange(300, 800), 0, 0).columns
        is_inside = (ends["lower"] <= y[300:]) & (y[300:] <= ends["upper"])
        covered.append(np.average(is_inside, weights=weights[300:]))
    assert 0.88 <= np.mean(covered) <= 0.93


def test_a_threshold_for_a_cost_is_the_cheapest_out_of_fold():
    problem = mixed()
    metrics = available_metrics(["cost"], problem.rows, {"bad": {"good": 5}})
    fit = run(replace(problem, metrics=metrics), "linear", threshold={"metric": "cost"})
    X, is_bad = problem.X[TRAIN], problem.rows.y[TRAIN] == 0
    peer = make_pipeline(plain_encoder(), LogisticRegression())
    scores = cross_val_predict(peer, X, 1 - is_bad, cv=inner_cv(3), method="predict_proba")[:, 0]

    def cost(cut):
        return 5 * (is_bad & (scores < cut)).sum() + (~is_bad & (scores >= cut)).sum()

    assert cost(fit.model.threshold) == min(map(cost, scores))
    assert "costs" in refusal(problem, "linear", threshold={"metric": "cost"})


def test_the_cheapest_threshold_may_call_no_row_positive():
    problem = with_target(mixed(), np.random.default_rng(0).integers(0, 2, 120))
    metrics = available_metrics(["cost"], problem.rows, {"good": {"bad": 100}})
    fit = run(replace(problem, metrics=metrics), "tree", threshold={"metric": "cost"})
    assert set(fit.predicted) == {1}


def test_a_sigmoid_passes_no_c_where_the_penalty_is_called_alpha(monkeypatch):
    def newer(*, alpha=1e-4, C="deprecated", **others):
        assert (alpha, C) == (0, "deprecated")
        return LogisticRegression(**others)

    monkeypatch.setattr(calibration, "LogisticRegression", newer)
    assert run(mixed(), "svm", calibrate="sigmoid").score_kind == "prob"
