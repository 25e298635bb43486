"""A fit's seconds are CPU time, so a busy machine does not change them."""

import time
from threading import Thread

import numpy as np
from sklearn.dummy import DummyRegressor

from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.domain import Feature, Rows
from foldwise.fit import Problem, splits


def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def test_threads_count_and_waiting_does_not(monkeypatch):
    fit, predict = DummyRegressor.fit, DummyRegressor.predict

    def working(*given, **more):
        (thread := Thread(target=work, args=[0.05])).start()
        thread.join()
        return fit(*given, **more)

    def waiting(*given, **more):
        time.sleep(0.3)
        return predict(*given, **more)

    monkeypatch.setattr(DummyRegressor, "fit", working)
    monkeypatch.setattr(DummyRegressor, "predict", waiting)
    X, rows = np.arange(8.0)[:, None], Rows("regression", np.arange(8.0))
    problem = Problem(X, (Feature("x"),), rows, Resampling(), 0)
    model = ModelConfig(learner="baseline")
    found = splits.fit_split(model, problem, np.arange(4), np.arange(4, 8), 0, 0)
    assert found.fit_seconds >= 0.05 and found.predict_seconds < 0.3 <= found.wall_seconds
