"""Positions and names in a learner's parameters are those of the user's columns."""

from dataclasses import replace

import cloudpickle
import numpy as np
import pytest
from fit.problems import mixed, refusal, run, run_object
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from foldwise.config.model import ModelConfig
from foldwise.domain import Feature
from foldwise.fit.advice.inputs import input_checks

# The columns are colour, height, noise, shape and weight. The target rises with height.
AGAINST_HEIGHT = [0, -1, 0, 0, 0]


def effect_of_height(fit, problem):
    taller = problem.X + np.array([0, 20, 0, 0, 0])
    return fit.model.predict(taller) - fit.model.predict(problem.X)


@pytest.mark.parametrize(
    ("learner", "name", "value", "settings"),
    [
        ("forest", "monotonic_cst", AGAINST_HEIGHT, {}),
        ("tree", "monotonic_cst", {"height": -1}, {"missing_indicators": True}),
        ("boosting", "monotonic_cst", AGAINST_HEIGHT, {}),
        ("xgboost", "monotone_constraints", {"height": -1}, {}),
        ("xgboost", "monotone_constraints", "(0,-1,0,0,0)", {"input": "matrix"}),
        ("lightgbm", "monotone_constraints", {"height": -1}, {"drop": ["colour"]}),
        ("lightgbm", "monotone_constraints", [-1, 0, 0, 0], {"drop": ["colour"]}),
        ("catboost", "monotone_constraints", "height:-1", {}),
    ],
)
def test_a_constraint_binds_the_users_column(learner, name, value, settings):
    few = {} if learner in ("tree", "boosting") else {"n_estimators": 10}
    fit = run(problem := mixed(0), learner, params={name: value} | few, **settings)
    assert effect_of_height(fit, problem).max() <= 0


@pytest.mark.parametrize(
    "model",
    [
        XGBRegressor(n_estimators=10, monotone_constraints=tuple(AGAINST_HEIGHT)),
        GridSearchCV(HistGradientBoostingRegressor(monotonic_cst=AGAINST_HEIGHT), {}, cv=2),
    ],
)
def test_an_objects_constraint_binds_the_users_column(model, tmp_path):
    problem = mixed(0)
    assert effect_of_height(run_object(problem, model, tmp_path), problem).max() <= 0


def test_listed_positions_follow_their_columns(tmp_path):
    model = HistGradientBoostingRegressor(max_iter=2, interaction_cst=[[1, 3], [2]])
    learner = run_object(mixed(0), model, tmp_path).model.learner
    assert learner.interaction_cst == [[0, 6, 7], [1]]  # three numbers, three colours, two shapes


def test_a_date_counts_as_one_column():
    names = ("day:year", "day:month", "height", "a", "b")
    problem = replace(mixed(0), features=tuple(map(Feature, names)))
    problem = replace(problem, sources=("day", "day", "height", "a", "b"))
    fit = run(problem, "tree", params={"monotonic_cst": [0, 1, 0, -1]})
    assert fit.model.learner.monotonic_cst == [0, 0, 1, 0, -1]
    assert "several" in refusal(problem, "tree", params={"monotonic_cst": {"day": 1}})


@pytest.mark.parametrize(
    ("value", "settings", "message"),
    [
        ({"hight": 1}, {}, "Did you mean 'height'"),
        ({"colour": 1}, {}, "categories, and they have no order"),
        ({"height": 1}, {"steps": ["pca"]}, "pca makes new columns"),
    ],
)
def test_a_constraint_without_its_column_is_refused(value, settings, message):
    assert message in refusal(mixed(0), "tree", params={"monotonic_cst": value}, **settings)


def test_positions_that_are_not_the_users_are_warned_of(tmp_path):
    late = make_pipeline(StandardScaler(), XGBRegressor(monotone_constraints=(0, 1, 0, 0, 0)))
    (tmp_path / "late").write_bytes(cloudpickle.dumps(late))
    for model in (
        ModelConfig(learner="tree", params={"monotonic_cst": [1] + [0] * 7}),
        ModelConfig(learner="tree", params={"monotonic_cst": [1, 0]}, steps=["pca"]),
        ModelConfig(learner="sklearn.pipeline.Pipeline", pickle=str(tmp_path / "late")),
    ):
        [check] = [c for c in input_checks("m", model, mixed(0)) if c.check == "ignored_setting"]
        assert "not your columns" in check.message
