"""Exports of real tables run in a process that cannot import foldwise."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from export.saved import Trainer, answers, assert_same, exported, onnx_answers
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import shared_file

pytestmark = pytest.mark.filterwarnings("ignore:.*the training data did not have")

LEARNERS = ("linear", "tree", "forest", "boosting", "knn", "svm", "lightgbm", "xgboost", "catboost")
TABLES = {
    "titanic.csv": {"target": "Survived", "id": "PassengerId", "drop": ["Name", "Ticket"]},
    "bike-day.csv": {"target": "cnt", "drop": ["instant", "casual", "registered"]},
}
LABELS = {"titanic.csv": ["Pclass", "Cabin", "Embarked"], "bike-day.csv": ["season", "weathersit"]}
SERVER = """
import pickle, sys
sys.modules["foldwise"] = None
import joblib, pandas
rows, found = pandas.read_csv("new.csv"), {}
for name in sys.argv[1:]:
    model = joblib.load(name + ".joblib")
    methods = [m for m in ("predict", "predict_proba", "decision_function") if hasattr(model, m)]
    found[name] = {method: getattr(model, method)(rows) for method in methods}
sys.stdout.buffer.write(pickle.dumps(found))
"""


def own_pipeline(table):
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), LABELS[table]),
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
    )
    trees = ExtraTreesClassifier if table == "titanic.csv" else ExtraTreesRegressor
    return make_pipeline(encoder, trees(10))


def write_new_rows(table, folder):
    """A tenth of the cells are missing, and a tenth of the labels unseen."""
    frame, random = pd.read_csv(shared_file(table)), np.random.default_rng(1)
    for name in LABELS[table]:
        unseen = 99 if frame[name].dtype.kind == "i" else "unheard of"
        frame[name] = frame[name].mask(random.random(len(frame)) < 0.1, unseen)
    frame.mask(random.random(frame.shape) < 0.1).to_csv(folder / "new.csv", index=False)
    return pd.read_csv(folder / "new.csv")


@pytest.mark.parametrize("table", TABLES)
def test_exports_give_the_saved_models_predictions(table, tmp_path):
    train = Trainer(tmp_path, shared_file(table), categorical=LABELS[table], **TABLES[table])
    rows, expected = write_new_rows(table, tmp_path), {}
    for name, learner in [*zip(LEARNERS, LEARNERS, strict=True), ("own", own_pipeline(table))]:
        final = train(learner)
        expected[name] = answers(final.as_estimator(), tmp_path / "new.csv")
        made = exported(final, ".joblib")
        (tmp_path / f"{name}.joblib").write_bytes(made.content)
        libraries = {line.partition("==")[0] for line in made.requirements.splitlines()[1:]}
        boosters = libraries - {"joblib", "numpy", "pandas", "scikit-learn", "scipy"}
        assert [each.removesuffix("-cpu") for each in boosters] == [name] * (name in LEARNERS[-3:])
        if name in ("linear", "forest", "lightgbm"):
            made = exported(final, ".onnx")
            assert_same(onnx_answers(made.content, made.schema, rows), expected[name], 1e-5)

    command = [sys.executable, "-c", SERVER, *expected]
    served = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert served.returncode == 0, served.stderr.decode()
    for name, found in pickle.loads(served.stdout).items():
        assert_same(found, expected.pop(name))
    assert not expected
