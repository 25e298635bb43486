import json
import os
import py_compile
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from project import FOLDWISE, Project, counting, run, table
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import shared_file

import foldwise


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    models = {
        "linear": {},
        "mine": counting("mine"),
        "odd": {"learner": "own_learners.OnlyPredict"},
    }
    project = Project.create(tmp_path_factory.mktemp("final"), models=models, finalize="all")
    assert "The final odd is not saved" in project.run().stdout
    return project


def saved(project, model):
    return project.out / "models" / "three" / f"{model}.skops"


def predict(project, model, *arguments, status=0):
    command = [*FOLDWISE, "predict", saved(project, model), *arguments]
    return run(command, project.folder, status)


def test_the_final_model_is_the_pipeline_fitted_on_all_rows(project):
    training, new = pd.read_csv(project.folder / "three.csv"), table(seed=1)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    pipeline.fit(training.drop(columns="y"), training["y"])
    model = foldwise.load_model(saved(project, "linear"))

    found = model.predict(new[["x2", "x0", "x1"]])

    np.testing.assert_allclose(
        found[["prob_no", "prob_yes"]], pipeline.predict_proba(new.drop(columns="y"))
    )
    stored = foldwise.load(project.out).metrics.query("model == 'linear'")
    np.testing.assert_allclose(
        model.estimates["lower"].astype(float), stored["lower"].astype(float)
    )
    with pytest.raises(foldwise.InputError, match="x1"):
        model.predict(new.drop(columns="x1"))
    with pytest.raises(foldwise.InputError, match="Did you mean 'sheet'"):
        model.predict(new, read={"shet": "1"})


def test_a_final_model_is_fitted_once(project, tmp_path):
    copy = project.copy(tmp_path / "copy")
    assert copy.take_fits() == {"mine 3": 7}
    copy.run("--metric", "f1")
    assert copy.take_fits() == {}
    assert list(foldwise.load_model(saved(copy, "linear")).estimates["metric"]) == ["f1"]


def test_own_classes_load_only_when_trusted(project, tmp_path):
    arguments = ["three.csv", "--out", tmp_path / "p.csv"]
    assert "--trust own_learners.Counting" in predict(project, "mine", *arguments, status=2).stderr
    predict(project, "mine", *arguments, "--trust", "own_learners.Counting")
    assert len(pd.read_csv(tmp_path / "p.csv")) == 60


def test_edited_code_is_told_and_is_refitted_in_spite_of_old_bytecode(project, tmp_path):
    copy = project.copy(tmp_path / "copy")
    source = copy.folder / "own_learners.py"
    py_compile.compile(source)
    before = source.stat()
    source.write_text(source.read_text().replace("fits.log", "redo.log"))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))

    arguments = ["three.csv", "--out", "p.csv", "--trust", "own_learners.Counting"]
    assert "is not the code that mine.skops" in predict(copy, "mine", *arguments).stderr
    copy.run()
    assert (copy.folder / "redo.log").exists()


def test_other_data_is_told_in_a_repeat_and_refused_for_a_refit(project, tmp_path):
    copy = project.copy(tmp_path / "copy")
    kept = shutil.copy(saved(copy, "linear"), saved(copy, "kept"))
    table(seed=5).to_csv(copy.folder / "three.csv", index=False)

    again = run([*FOLDWISE, "run", "results/run.json"], copy.folder)

    assert "The data of three is not what" in again.stderr
    with pytest.raises(foldwise.InputError, match="from another run"):
        foldwise.load_model(kept, refit=True)


def test_predict_overwrites_no_other_file(project):
    before = (project.folder / "four.csv").read_text()
    assert (
        "--force" in predict(project, "linear", "three.csv", "--out", "four.csv", status=2).stderr
    )
    assert (project.folder / "four.csv").read_text() == before


def test_another_scikit_learn_is_told_and_a_refit_gives_the_same_model(project, tmp_path):
    copy = project.copy(tmp_path / "copy")
    path = saved(copy, "linear")
    expected = foldwise.load_model(path).predict(table())
    with zipfile.ZipFile(path) as archive:
        card = json.loads(archive.read("foldwise.json"))
    card["versions"]["scikit-learn"] = "0.24.2"
    with zipfile.ZipFile(path, "w") as archive:  # the estimator is of no use any more
        archive.writestr("foldwise.json", json.dumps(card))

    with pytest.raises(foldwise.InputError, match=r"scikit-learn 0\.24\.2.*--refit"):
        foldwise.load_model(path)
    pd.testing.assert_frame_equal(foldwise.load_model(path, refit=True).predict(table()), expected)


def test_a_reordered_xlsx_copy_of_titanic_is_predicted_as_in_memory(tmp_path):
    titanic = shared_file("titanic.csv")
    results = foldwise.evaluate(
        titanic, "Survived", ["linear"], tmp_path, id="PassengerId", repeats=1
    )
    frame = pd.read_csv(titanic).sample(frac=1, random_state=0)
    frame[frame.columns[::-1]].to_excel(tmp_path / "copy.xlsx", index=False)
    model = tmp_path / "models" / "titanic" / "linear.skops"

    run([*FOLDWISE, "predict", model, "copy.xlsx", "--out", "p.parquet"], tmp_path)

    in_memory = results.final_model(refit=True).predict(titanic).iloc[frame.index]
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "p.parquet").drop(columns="row"),
        in_memory.drop(columns="row").reset_index(drop=True),
        check_exact=True,
    )
