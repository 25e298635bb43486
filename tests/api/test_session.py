"""A call of `evaluate` among other things that happen in the caller's process."""

import importlib
import shutil
import sys

import numpy as np
import psutil
import pytest
import sklearn
from project import FOLDWISE, run, start, table, wait_until
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import ROOT

import foldwise

QUICK = {"folds": 2, "repeats": 1, "cores": 1}
MODULE = """
from sklearn.tree import DecisionTreeClassifier

import settings_of_mine


class Mine(DecisionTreeClassifier):
    sign = 1

    def fit(self, X, y):
        return super().fit(X[:, [settings_of_mine.COLUMN]], y)

    def predict_proba(self, X):
        return super().predict_proba(self.sign * X[:, [settings_of_mine.COLUMN]])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "module_of_mine.py").write_text(MODULE)
    (tmp_path / "settings_of_mine.py").write_text("COLUMN = 0\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("module_of_mine")
    del sys.modules["module_of_mine"], sys.modules["settings_of_mine"]


def test_variables_and_settings_in_memory_reach_the_fits(mine, tmp_path):
    frame = table()
    X, y = frame.drop(columns="y").to_numpy(), frame["y"]
    by_name = make_column_transformer(("passthrough", ["x0"]))  # needs the scaler's frame
    models = {
        "mine": mine.Mine(max_depth=2, random_state=0),
        "named": make_pipeline(StandardScaler(), by_name, LogisticRegression()),
    }
    mine.settings_of_mine.COLUMN, mine.Mine.sign = 2, -1

    with sklearn.config_context(transform_output="pandas"):
        results = foldwise.evaluate(X, y, models, tmp_path / "out", cv=3, finalize="all", cores=1)
        expected = {name: cross_val_score(model, X, y, cv=3) for name, model in models.items()}
        predicted = models["named"].fit(X, y).predict(X)

    for name, scores in results.scores.query("metric == 'accuracy'").groupby("model"):
        if name in models:
            np.testing.assert_allclose(scores["value"], expected[name])
    for options in ({}, {"refit": True, "trusted": ["pickle"]}):
        assert list(results.final_model("named", **options).predict(X)) == list(predicted)
    assert sklearn.get_config()["transform_output"] == "default"
    mine.settings_of_mine.COLUMN = 0
    with pytest.warns(UserWarning, match=r"settings_of_mine\.COLUMN had another value"):
        results.final_model("mine")


def test_a_module_that_was_edited_since_its_import_is_refused(mine, tmp_path):
    (tmp_path / "module_of_mine.py").write_text(MODULE.replace("argmax", "argmin"))
    with pytest.raises(foldwise.InputError, match=r"edited after it was imported.*Mine\.predict"):
        foldwise.evaluate(table(), "y", mine.Mine(), tmp_path / "out")


def test_results_serve_their_own_run_until_it_is_cleaned(tmp_path):
    first = foldwise.evaluate(table(), "y", "linear", tmp_path, **QUICK)

    def served():
        predicted = first.final_model().predict(table())
        return first.data(), first.splits(), first.predictions("linear"), predicted

    before, plot = served(), first.plot("roc").svg
    leaking = table(n_rows=200, seed=1).assign(copy=lambda t: (t["y"] == "yes") + t["x1"] / 100)
    with pytest.warns(UserWarning, match="'copy'"):
        second = foldwise.evaluate(leaking, "y", "linear", tmp_path, **QUICK)

    assert all(a.equals(b) for a, b in zip(before, served(), strict=True))
    assert first.plot("roc").svg == plot != second.plot("roc").svg
    run([*FOLDWISE, "clean", tmp_path], tmp_path)
    with pytest.raises(foldwise.InputError, match="foldwise clean"):
        first.predictions("linear")
    assert "linear" in repr(first) and len(second.predictions("linear")) == 200


def test_files_of_two_runs_are_refused(tmp_path):
    shutil.copytree(ROOT / "tests" / "formats" / "1" / "results", tmp_path, dirs_exist_ok=True)
    one, other = sorted((tmp_path / "predictions" / "plants").iterdir())[:2]
    shutil.copy(other, one)
    with pytest.raises(foldwise.InputError, match="from another run"):
        foldwise.load(tmp_path).predictions(one.stem, "plants")
    foldwise.load(tmp_path).metrics.head(1).to_parquet(tmp_path / "tables" / "metrics.parquet")
    with pytest.raises(foldwise.InputError, match="from another run"):
        foldwise.load(tmp_path)


def test_killing_the_script_ends_its_run(tmp_path):
    script = """
import pathlib, time, foldwise
from sklearn.dummy import DummyClassifier

class Endless(DummyClassifier):
    def fit(self, X, y):
        pathlib.Path("fitting").touch()
        time.sleep(600)

foldwise.evaluate([[0], [1]] * 10, [0, 1] * 10, Endless(), cores=1)
"""
    caller = start([sys.executable, "-c", script], tmp_path)
    try:
        wait_until(lambda: (tmp_path / "fitting").exists() or caller.poll() is not None)
        assert caller.poll() is None, caller.stderr.read()
        started = psutil.Process(caller.pid).children(recursive=True)
    finally:
        caller.kill()
        caller.communicate()

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert started
    wait_until(lambda: all(map(has_ended, started)))


def test_reading_and_predicting_need_no_fcntl(tmp_path):
    stored = ROOT / "tests" / "formats" / "1"
    script = f"""
import sys
sys.modules["fcntl"] = None
import foldwise
results = foldwise.load({str(stored / "results")!r})
print(len(results.final_model("linear", "plants", refit=True).predict({str(stored / "new.csv")!r})))
"""
    n_rows = len((stored / "new.csv").read_text().splitlines()) - 1
    assert run([sys.executable, "-c", script], tmp_path).stdout.strip() == str(n_rows)
