"""A seeded miniature of the calibration study."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from calibration import learners
from calibration.judge import study
from calibration.scenarios import DEFAULT, FIVE_FOLDS, SCENARIOS
from calibration.tables import markdown
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier

BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}


def test_the_miniature():
    methods = (DEFAULT, "corrected_t", "repeated_t")
    scenario = replace(BY_NAME["stump, 200 rows"], methods=methods, metrics=("accuracy", "recall"))
    figures = study(scenario, range(60))
    rates = figures.groupby("method")[["false_winners", "coverage", "power", "limit"]].mean()
    default, corrected, repeated = (rates.loc[method] for method in methods)
    # With true rates of 5% and 95%, over 6 misses in 60 have a chance of 1 in 34.
    assert default.false_winners <= 0.1 and default.coverage >= 0.9
    assert repeated.false_winners > 0.5 > corrected.false_winners > 0.1
    assert default.power > 0.6 * default.limit
    assert f"| {scenario.name} |" in markdown(figures)


def test_advice_on_pure_noise_is_seldom_clear():
    scenario = replace(BY_NAME["noise, two classes"], methods=(FIVE_FOLDS,), metrics=("roc_auc",))
    (rates,) = study(scenario, range(30)).itertuples()
    assert rates.clear <= 0.1 and 0 < rates.clear_or_likely <= 0.4


@pytest.mark.parametrize(
    ("learner", "peer"),
    [
        (learners.least_squares, LinearRegression()),
        (learners.neighbours, KNeighborsRegressor(1)),
        (partial(learners.neighbours, k=5), KNeighborsRegressor(5)),
        (learners.logistic, LogisticRegression(tol=1e-10)),
        (partial(learners.tree, depth=2), DecisionTreeClassifier(max_depth=2)),
    ],
)
def test_the_quick_learners_equal_scikit_learns(learner, peer):
    random = np.random.default_rng(0)
    X, fold = random.normal(size=(300, 3)), np.arange(300) // 100
    y = (X.sum(1) + random.normal(size=300) > 0).astype(float)
    trains = fold != np.arange(3)[:, None]
    found = learner(learners.Fits(X, y, trains.astype(float), X, fold, np.arange(300)))
    for train in trains:
        fitted = peer.fit(X[train], y[train])
        has_chances = hasattr(fitted, "predict_proba")
        expected = (
            fitted.predict_proba(X[~train])[:, 1] if has_chances else fitted.predict(X[~train])
        )
        assert found[~train] == pytest.approx(expected, abs=1e-5)
