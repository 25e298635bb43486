"""A seeded miniature of the calibration study."""

import numpy as np
import pytest
from calibration import learners
from calibration.judge import study
from calibration.scenarios import SCENARIOS
from calibration.tables import markdown
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}


@pytest.mark.parametrize(
    ("name", "metric"), [("linear, 60 rows", "accuracy"), ("weak regression, 300 rows", "rmse")]
)
def test_the_miniature(name, metric):
    figures = study(BY_NAME[name], 40)
    rates = figures[figures.metric == metric].set_index("method")
    # With true rates of 5% and 95%, 5 misses in 40 have a chance of 1 in 20.
    assert rates.false_winners["conservative_z"] <= 0.1 and rates.coverage["conservative_z"] >= 0.9
    assert rates.false_winners["repeated_t"] > 0.5 > 0.15 > rates.false_winners["corrected_t"]
    assert rates.power["corrected_t"] > rates.power["conservative_z"] > 0.2
    assert f"| {name} | {metric} |" in markdown(figures)


@pytest.mark.parametrize(
    ("learner", "peer"),
    [
        (learners.least_squares, LinearRegression()),
        (learners.nearest_neighbour, KNeighborsRegressor(1)),
    ],
)
def test_the_tiny_learners_use_only_their_training_rows(learner, peer):
    random = np.random.default_rng(0)
    X, y, fold = random.normal(size=(30, 3)), random.normal(size=30), np.arange(30) % 3
    trains = fold != np.arange(3)[:, None]
    found = learner(learners.Fits(X, y, trains.astype(float), X, fold, np.arange(30)))
    for train in trains:
        assert found[~train] == pytest.approx(peer.fit(X[train], y[train]).predict(X[~train]))
