"""Each folder here was written by a release, and must open in every later one. Never remake one."""

import hashlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import sklearn
from project import FOLDWISE, run

import foldwise
from foldwise.store.folder import FORMAT_VERSION

HERE = Path(__file__).parent
VERSIONS = [HERE / str(version) for version in range(1, FORMAT_VERSION + 1)]
MODELS = sorted(HERE.glob("*/results/models/*/*.skops"))


def expected_of(model):
    stored = pd.read_csv(model.parents[3] / "expected" / f"{model.parent.name}-{model.stem}.csv")
    return stored.drop(columns="row")


def assert_predicts(found, model):
    expected = expected_of(model)
    pd.testing.assert_frame_equal(found[expected.columns], expected, atol=1e-6, check_dtype=False)


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_stored_results_open_whole(folder):
    results = foldwise.load(folder / "results")
    for name, digest in results.run["files"].items():
        assert hashlib.sha256((results.out / name).read_bytes()).hexdigest() == digest, name
    for path in (results.out / "tables").glob("*.parquet"):
        stored = pd.read_parquet(path)
        pd.testing.assert_frame_equal(results.tables[path.stem][stored.columns], stored)
    assert len(results.predictions("rules", "plants")) == len(results.splits("plants")) == 80
    assert "baseline" in results.verdict


@pytest.mark.parametrize("model", MODELS, ids=lambda model: f"{model.parts[-5]}-{model.stem}")
def test_stored_models_predict_as_they_did(model):
    new = model.parents[3] / "new.csv"
    saved_with = json.loads(model.with_suffix(".json").read_text())["versions"]["scikit-learn"]
    if saved_with == sklearn.__version__:
        assert_predicts(foldwise.load_model(model).predict(new), model)
    else:
        with pytest.raises(foldwise.InputError, match="--refit"):
            foldwise.load_model(model)
    assert_predicts(foldwise.load_model(model, refit=True).predict(new), model)


def test_the_command_refits_a_stored_model(tmp_path):
    model = HERE / "1" / "results" / "models" / "plants" / "linear.skops"
    run(
        [*FOLDWISE, "predict", model, HERE / "1" / "new.csv", "--out", "p.csv", "--refit"], tmp_path
    )
    assert_predicts(pd.read_csv(tmp_path / "p.csv"), model)


def test_repeating_a_run_of_format_1_gives_its_numbers(tmp_path):
    run([*FOLDWISE, "run", HERE / "1" / "results" / "run.json", "--out", "again"], tmp_path)
    old, new = foldwise.load(HERE / "1" / "results"), foldwise.load(tmp_path / "again")
    for name in ("metrics", "comparisons"):
        numbers = old.tables[name].select_dtypes("float").dropna(axis=1, how="all")
        pd.testing.assert_frame_equal(new.tables[name][numbers.columns], numbers, atol=1e-6)


def test_a_later_format_is_refused(tmp_path):
    shutil.copytree(HERE / "1" / "results" / "tables", tmp_path / "tables")
    (tmp_path / "run.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(foldwise.InputError, match="Upgrade"):
        foldwise.load(tmp_path)
