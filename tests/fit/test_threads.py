import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.domain import Feature, Rows
from foldwise.fit import LEARNERS, Problem, fit_final, predict_with


@pytest.mark.parametrize(
    "name", [name for name, entry in LEARNERS.items() if entry.gains_from_threads]
)
def test_spare_threads_change_no_bit(name):
    X = np.random.default_rng(0).normal(size=(11_000, 4))  # enough for boosting to stop early
    rows = Rows("regression", X[:, 0] * X[:, 1] + np.sin(99 * X[:, 2]))
    problem = Problem(X, tuple(Feature(f"x{k}") for k in range(4)), rows, Resampling(), 0)
    params = {"n_estimators" if name == "forest" else "max_iter": 4}

    def predictions(threads):
        model = ModelConfig(learner=name, params=params, resources={"threads": threads})
        with threadpool_limits(threads):
            return predict_with(fit_final(model, problem), X, None).predicted

    assert np.array_equal(predictions(1), predictions(2))
