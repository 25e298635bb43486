"""Objectives, other spellings, and parameters that mean the positive class."""

from dataclasses import replace

import numpy as np
import pytest
from fit.problems import TEST, TRAIN, chosen, mixed, run, run_object
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.config.model import ModelConfig
from foldwise.domain import Feature
from foldwise.errors import InputError
from foldwise.fit import check_model, describe, predict_with
from foldwise.given.arrays import FitArguments
from foldwise.learners.boosters import CatBoost

lightgbm, xgboost, catboost = map(pytest.importorskip, ("lightgbm", "xgboost", "catboost"))

FEW = {"n_estimators": 8}
BRIEF_SEARCH = {"search": "default", "trials": 2, "folds": 2}


def one_column(positive):
    """The positive class gets likelier as the column rises."""
    x = np.linspace(-2, 2, 120)[np.random.default_rng(0).permutation(120)]
    is_positive = x + np.random.default_rng(1).normal(size=120) > 0.7
    rows = replace(mixed().rows, y=np.where(is_positive, positive, 1 - positive), positive=positive)
    return replace(mixed(), X=x[:, None], features=(Feature("x"),), rows=rows)


@pytest.mark.parametrize(
    ("learner", "settings"),
    [
        ("lightgbm", {"params": FEW | {"scale_pos_weight": 5}}),
        ("xgboost", {"params": FEW | {"scale_pos_weight": 5}}),
        ("catboost", {"params": FEW | {"scale_pos_weight": 5}}),
        ("xgboost.XGBClassifier", {"params": FEW | {"scale_pos_weight": 5}}),
        ("xgboost", {"params": FEW | {"base_score": 0.1}}),
        ("xgboost", {"params": FEW | {"monotone_constraints": "(1)"}}),
        ("boosting", {"params": {"max_iter": 5, "monotonic_cst": [1]}}),
        ("tree", {"params": {"max_depth": 2, "monotonic_cst": [1]}}),
        ("lightgbm", {"params": {"metric": "average_precision", "early_stopping_rounds": 3}}),
        (
            "xgboost",
            {
                "params": {"scale_pos_weight": 5, "early_stopping_rounds": 3},
                "steps": ["standardize"],
            },
        ),
        (
            "lightgbm",
            {
                "params": {"scale_pos_weight": 5},
                "tune": {"grid": {"n_estimators": [1, 20]}, "metric": "roc_auc"},
            },
        ),
        (
            "forest",
            {
                "params": {"monotonic_cst": [1]},
                "tune": {"grid": {"n_estimators": [1, 9]}, "metric": "brier"},
            },
        ),
    ],
)
def test_the_positive_class_of_a_parameter_is_the_datasets(learner, settings, monkeypatch):
    def by_position(context, folds, rows):  # stratified folds would follow the classes' order
        return [(np.arange(60), np.arange(60, 90))]

    monkeypatch.setattr("foldwise.fit.inner.inner_splits", by_position)
    first, second = (run(one_column(positive), learner, **settings) for positive in (0, 1))
    np.testing.assert_array_equal(first.scores, second.scores[:, ::-1])
    np.testing.assert_array_equal(first.predicted, 1 - second.predicted)
    assert first.choices == second.choices
    assert describe(first.model, ("yes", "no")) == describe(second.model, ("no", "yes"))


def test_scale_pos_weight_is_a_class_weight_on_the_positive_class():
    scaled, weighted = (
        run(one_column(0), "xgboost", params=FEW | {"base_score": 0.5} | params)
        for params in ({"scale_pos_weight": 5}, {"class_weight": {"bad": 5}})
    )
    np.testing.assert_allclose(scaled.scores, weighted.scores, atol=1e-6)


def test_an_object_that_gets_the_users_own_labels_is_warned_of_the_other_class(tmp_path):
    problem = one_column(0)
    problem = replace(problem, given=FitArguments(problem.X, np.array(["bad", "good"])))
    booster = lightgbm.LGBMClassifier(n_estimators=2, scale_pos_weight=5, verbose=-1)
    with pytest.warns(UserWarning, match="`scale_pos_weight` takes 'good' for the positive class"):
        run_object(problem, booster, tmp_path)


def test_scale_pos_weight_with_three_classes_is_warned_of():
    with pytest.warns(UserWarning, match="`scale_pos_weight` is for two classes"):
        run(mixed(3), "lightgbm", params=FEW | {"scale_pos_weight": 5})


@pytest.mark.parametrize(
    ("learner", "params", "n_classes"),
    [
        ("xgboost", {"objective": "multi:softmax"}, 3),
        ("xgboost", {"objective": "multi:softmax"}, 2),
        ("xgboost", {"objective": "binary:logitraw"}, 2),
        ("lightgbm", {"objective": "multiclass"}, 2),
        ("lightgbm", {"objective": "multiclassova"}, 3),
        ("catboost", {"loss_function": "MultiClassOneVsAll"}, 3),
    ],
)
def test_every_objective_for_classes_gives_probabilities(learner, params, n_classes):
    problem = mixed(n_classes)
    fit = run(problem, learner, params=params | {"n_estimators": 20})
    np.testing.assert_allclose(fit.scores.sum(axis=1), 1, atol=1e-6)
    assert np.mean(fit.predicted == problem.rows.y[TEST]) > 0.6


def test_softmax_gives_the_librarys_probabilities():
    problem, params = mixed(3), FEW | {"objective": "multi:softmax"}
    problem = replace(problem, features=tuple(Feature(f.name) for f in problem.features))
    peer = xgboost.XGBClassifier(n_jobs=1, **params).fit(problem.X[TRAIN], problem.rows.y[TRAIN])
    scores = run(problem, "xgboost", params=params).scores
    np.testing.assert_allclose(scores, peer.predict_proba(problem.X[TEST]), atol=1e-6)


@pytest.mark.filterwarnings("error:The candidate")
@pytest.mark.parametrize(
    ("learner", "params", "not_searched"),
    [
        ("catboost", {"max_depth": 2, "reg_lambda": 1}, {"depth", "l2_leaf_reg"}),
        ("lightgbm", {"data_sample_strategy": "goss"}, {"subsample"}),
        ("lightgbm", {"boosting_type": "goss"}, {"subsample"}),
    ],
)
def test_the_default_search_leaves_out_what_the_params_rule_out(learner, params, not_searched):
    fit = run(mixed(), learner, params=FEW | params, tune=BRIEF_SEARCH)
    assert not not_searched & set(fit.model.learner.options)


@pytest.mark.parametrize(
    "settings",
    [
        {"params": {"max_depth": 3, "depth": 3}},
        {"params": {"max_depth": 3}, "tune": {"grid": {"depth": [2, 4]}}},
    ],
)
def test_two_spellings_of_a_parameter_are_refused(settings):
    with pytest.raises(InputError, match="`max_depth` is another name for `depth`"):
        check_model("m", ModelConfig(learner="catboost", **settings))


@pytest.mark.parametrize(
    "settings",
    [
        {"params": {"early_stopping_rounds": 3}},
        {"params": {"early_stopping_rounds": 3}, "steps": ["standardize"]},
        {
            "params": {"learning_rate": 0.5},
            "tune": {
                "search": {"n_estimators": {"low": 2, "high": 900, "integer": True}},
                "trials": 1,
                "folds": 2,
            },
        },
    ],
)
def test_catboosts_refit_keeps_what_it_chose_for_the_fit_that_stopped(settings, monkeypatch):
    used, train = [], CatBoost._train

    def spy(self, *arguments):
        model, rounds = train(self, *arguments)
        used.append(model.get_all_params())
        return model, rounds

    monkeypatch.setattr(CatBoost, "_train", spy)
    problem = mixed()
    problem = replace(problem, rows=replace(problem.rows, y=np.arange(120) % 2))  # it stops soon
    fit = run(problem, "catboost", **settings)
    assert int(dict(chosen(fit, "parameter"))["n_estimators"]) < 200
    of_stopping = {"iterations", "use_best_model", "od_type", "od_wait", "od_pval"}
    stopped, refit = ({k: v for k, v in p.items() if k not in of_stopping} for p in used[-2:])
    assert refit == stopped and refit["leaf_estimation_iterations"] == 10


@pytest.mark.parametrize("n_classes", [0, 2])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_catboosts_own_class_predicts_with_the_jobs_threads(
    n_classes, in_pipeline, tmp_path, monkeypatch
):
    kind = catboost.CatBoostClassifier if n_classes else catboost.CatBoostRegressor
    booster = kind(iterations=2, verbose=0)
    booster = make_pipeline(StandardScaler(), booster) if in_pipeline else booster
    fit = run_object(mixed(n_classes), booster, tmp_path, resources={"threads": 2})
    threads, predict = [], catboost.CatBoost._predict

    def spy(self, data, prediction_type, ntree_start, ntree_end, thread_count, *more):
        threads.append(thread_count)
        return predict(self, data, prediction_type, ntree_start, ntree_end, thread_count, *more)

    monkeypatch.setattr(catboost.CatBoost, "_predict", spy)
    predict_with(fit.model, mixed().X, n_classes)
    assert set(threads) == {2}
