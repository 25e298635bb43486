import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from foldwise import steps

NEEDED = {
    "Autoencoder": {"max_iter": 3},
    "NeuralFeatures": {"max_iter": 3},
    "WrapperSelection": {"estimator": DecisionTreeRegressor(random_state=0), "k": 1, "cv": 2},
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", steps.__all__)
def test_every_step_passes_all_of_scikit_learns_checks(name):
    results = check_estimator(getattr(steps, name)(**NEEDED.get(name, {})), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_an_autoencoder_finds_the_plane_that_the_rows_lie_on():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2)) @ rng.normal(size=(2, 6))
    code = steps.Autoencoder(n_components=2, random_state=0).fit_transform(X)
    assert code.shape == (200, 2)
    assert LinearRegression().fit(code, X).score(code, X) > 0.9


def test_neural_features_make_xor_linear():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = X[:, 0] * X[:, 1] > 0
    hidden = steps.NeuralFeatures(random_state=0).fit_transform(X, y)
    assert LogisticRegression().fit(hidden, y).score(hidden, y) > 0.9
