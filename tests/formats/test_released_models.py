"""Models of every kind, as releases saved them. `released_models/make.py` made each archive."""

import json
import pickle
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io

import foldwise
from foldwise.finalize.storage import load_estimator
from foldwise.fit import TRUSTED_TYPES
from foldwise.saved_names import RENAMED, Migration, current_name, unpickle

ARCHIVES = sorted(Path(__file__).with_name("released_models").glob("*.tar.xz"))
RUNS = ("classes", "numbers", "given")
# Not in the archives' skops files, but in users' objects, given data or the outputs of fits.
OTHER_STORED_NAMES = (
    "foldwise.domain.Check",
    "foldwise.domain.Feature",
    "foldwise.domain.Partition",
    "foldwise.explain.shuffling.Shuffled",
    "foldwise.fit.fitted.Prediction",
    "foldwise.given.arrays.Given",
    "foldwise.given.session._last",
    "foldwise.given.session._require_unchanged",
    "foldwise.given.session._restore",
    "foldwise.steps.cfs.CFS",
    "foldwise.steps.editing.CondensedNeighbors",
    "foldwise.steps.editing.ReducedNeighbors",
    "foldwise.steps.editing.WilsonEditing",
    "foldwise.steps.ranking.ChiSquaredRanking",
    "foldwise.steps.ranking.CorrelationRanking",
    "foldwise.steps.wrapper.WrapperSelection",
)


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name)
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(request.param) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder


def assert_same(found, expected, name):
    found, expected = pd.DataFrame(found), pd.DataFrame(expected)
    pd.testing.assert_frame_equal(
        found[expected.columns], expected, check_dtype=False, check_categorical=False, obj=name
    )


def is_same_sklearn(results):
    return results.run["versions"]["scikit-learn"] == sklearn.__version__


@pytest.mark.parametrize("run", RUNS)
def test_final_and_fold_models_predict_as_they_did(release, run):
    results, new = foldwise.load(release / run), pd.read_csv(release / run / "new.csv")
    matrix = np.load(release / run / "models/data/training_data.npz")["X"][: len(new)]
    for name, expected in json.loads((release / run / "expected.json").read_text()).items():
        model = results.final_model(name, trusted=["pickle"], refit=not is_same_sklearn(results))
        assert_same(model.predict_table(new).to_dict("list"), expected["final"], name)
        if is_same_sklearn(results):
            fold = results.fold_models(name, trusted="pickle")[0]
            if "fold" in expected:
                rows = new if isinstance(fold, sklearn.base.BaseEstimator) else matrix
                assert_same(fold.predict(rows), expected["fold"], name)


def test_users_objects_are_refitted_from_their_pickles(release):
    new = pd.read_csv(release / "given" / "new.csv")
    for name, expected in json.loads((release / "given" / "expected.json").read_text()).items():
        path = release / "given" / "models" / "data" / f"{name}.skops"
        model = foldwise.load_model(path, trusted="pickle", refit=True)
        assert_same(model.predict_table(new).to_dict("list"), expected["final"], name)


def test_every_stored_name_leads_to_a_class_of_today(release):
    files = [path for path in release.rglob("*.skops") if path.stem != "pickled"]
    stored = {name for path in files for name in skops.io.get_untrusted_types(file=path)}
    own = {current_name(name) for name in stored if name.startswith("foldwise.")}
    assert current_name("foldwise.fit.fitted.FittedModel") in own
    assert own <= set(TRUSTED_TYPES)
    for name in [*own, *map(current_name, OTHER_STORED_NAMES), *RENAMED.values()]:
        resolve_name(name)


@dataclass
class Before:
    percent: float


@dataclass(frozen=True)
class After:
    share: float


class FromBefore(Migration):
    def migrated(self, state):
        return After(state["percent"] / 100)


def load_skops(value, folder):
    skops.io.dump(value, folder / "model.skops")
    return lambda: load_estimator(folder / "model.skops", [f"{__name__}.Before"])


def load_pickle(value, folder):
    stored = pickle.dumps(value)
    return lambda: unpickle(stored)


@pytest.mark.parametrize("saved", [load_skops, load_pickle])
def test_a_class_that_is_gone_is_migrated(saved, tmp_path, monkeypatch):
    load = saved({"steps": [Before(50)]}, tmp_path)
    monkeypatch.delattr(sys.modules[__name__], "Before")
    with pytest.raises((AttributeError, foldwise.InputError)):
        load()
    monkeypatch.setitem(RENAMED, f"{__name__}.Before", f"{__name__}.FromBefore")
    assert load() == {"steps": [After(0.5)]}


def test_an_entry_for_a_module_covers_its_classes_unless_they_have_their_own(monkeypatch):
    monkeypatch.setitem(RENAMED, "old", "new")
    monkeypatch.setitem(RENAMED, "old.B", "other.C")
    assert list(map(current_name, ["old.A", "old.B", "older.A"])) == ["new.A", "other.C", "older.A"]
