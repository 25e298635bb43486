"""Final models that are fitted in this process, with the files that a run leaves beside them."""

from dataclasses import replace

import cloudpickle
import numpy as np
import pandas as pd

from foldwise.config.dataset import DatasetConfig
from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.finalize.card import Card
from foldwise.finalize.export.check import cases_of
from foldwise.finalize.export.formats import export
from foldwise.finalize.model import FinalModel
from foldwise.fit import Problem, fit_final
from foldwise.read.costs import cost_matrix
from foldwise.read.dataset import read_dataset
from foldwise.store.data import ARRAYS_FILE, write_data
from foldwise.store.digests import file_digest

QUICK = {
    "forest": {"n_estimators": 10},
    "boosting": {"max_iter": 10},
    "mlp": {"max_iter": 5},
    **{name: {"n_estimators": 10} for name in ("lightgbm", "xgboost", "catboost")},
}


def shop(n=150):
    """A column of each kind, with missing values, and three targets."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "colour": random.choice(["Red", "green", "blue"], n),
            "size": random.normal(10, 2, n).round(2),
            "day": (np.datetime64("2019-12-01T00") + random.integers(0, 20_000, n)).astype(str),
            "zone": random.choice([1, 2, 10], n),
            "visits": random.poisson(3, n),
            "opens": random.choice(["08:30", "09:15", "11:00"], n),
            "member": random.random(n) < 0.5,
            "note": random.choice(["very good buy", "bad buy", "so so", "good"], n),
        }
    )
    frame["day"] += ":00"
    signal = frame["size"] - 10 + 2 * (frame["colour"] == "Red") + random.normal(size=n)
    frame = frame.mask((random.random(frame.shape) < 0.08) & (frame.columns != "visits"))
    return frame.assign(
        two=np.where(signal > -0.5, "good", "bad"),
        three=np.array([2, 10, 30])[np.digitize(signal, [-0.5, 1.5])],
        amount=np.exp(signal / 4).round(3),
    )


class Trainer:
    def __init__(self, folder, path, **settings):
        self.folder = folder
        self.data = data = read_dataset("data", DatasetConfig(path=str(path), **settings))
        write_data(folder, data.X, data.rows, data.text, None)
        facts = {"sources": data.schema.sources, "text": data.text}
        self.problem = Problem(data.X, data.features, data.rows, Resampling(), 0, **facts)

    def __call__(self, learner, costs=None, interval=None, **settings):
        if not isinstance(learner, str):
            (self.folder / "own.pickle").write_bytes(cloudpickle.dumps(learner))
            learner, settings["pickle"] = type(learner).__name__, str(self.folder / "own.pickle")
        settings["params"] = QUICK.get(learner, {}) | settings.get("params", {})
        model, rows = ModelConfig(learner=learner, **settings), self.data.rows
        fitted = fit_final(model, replace(self.problem, prediction_interval=interval))
        fitted.costs = cost_matrix(costs, rows.classes) if costs else None
        card = Card.model_construct(
            model=learner,
            target=self.data.target,
            id=None,
            classes=rows.classes,
            positive=rows.positive,
            settings=model,
            columns=self.data.schema.model_dump(mode="json"),
            training_data=file_digest(self.folder / ARRAYS_FILE),
            prediction_interval=interval,
        )
        return FinalModel(fitted, card, self.folder / "model.skops")


def exported(final, suffix):
    cases = cases_of(final.estimator, final.card, final._path, None)
    return export(final.estimator, final.card, cases, suffix)


def answers(estimator, frame):
    methods = ("predict", "predict_proba", "decision_function")
    return {name: getattr(estimator, name)(frame) for name in methods if hasattr(estimator, name)}


def assert_same(actual, expected, tolerance=1e-6):
    for name, values in expected.items():
        if values.dtype.kind == "f":
            largest = np.abs(values).max()
            np.testing.assert_allclose(actual[name], values, atol=tolerance * largest, rtol=0)
        else:
            assert actual[name].tolist() == values.tolist()


def onnx_answers(content, schema, frame):
    """Feed the graph as its schema says."""
    import onnxruntime

    def as_input(column):
        values = frame[column["name"]]
        if column["kind"] == "label":
            return values.astype("string").to_numpy(object, na_value="")
        if column["kind"] == "date":
            values = (pd.to_datetime(values) - pd.Timestamp(0)) / pd.Timedelta(days=1)
        elif column["kind"] == "time":
            values = pd.to_timedelta(values + ":00") / pd.Timedelta(hours=1)
        return values.to_numpy(float)

    session = onnxruntime.InferenceSession(content)
    outputs = session.run(None, {column["name"]: as_input(column) for column in schema["columns"]})
    names = {"probabilities": "predict_proba", "scores": "decision_function"}
    pairs = zip(session.get_outputs(), outputs, strict=True)
    return {names.get(output.name, "predict"): values for output, values in pairs}
