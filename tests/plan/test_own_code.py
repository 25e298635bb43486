"""A fit's fingerprint holds the code that the fit runs, and not the statistics."""

import sys
from pathlib import Path

import pytest
from project import Project
from toy import edited_source

import foldwise
from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.domain import Feature, Rows
from foldwise.plan.keys import fitting_code
from foldwise.plan.own_code import reached

PACKAGE = Path(foldwise.__file__).parent
MODELS = [
    {"learner": "linear"},
    {"learner": "tree", "calibrate": "sigmoid"},
    {"learner": "naive_bayes", "steps": ["cfs"]},
    {"learner": "knn", "tune": {"grid": {"n_neighbors": [1, 3]}, "metric": "roc_auc"}},
    {"learner": "linear", "threshold": {"metric": "f1"}},
]


def files_run_by(model):
    import numpy as np

    from foldwise.fit import Problem, fit_split

    X = np.random.default_rng(0).normal(size=(60, 2))
    rows = Rows("classification", (X[:, 0] > 0).astype(int), ("no", "yes"), 1)
    problem = Problem(X, (Feature("a"), Feature("b")), rows, Resampling(), 0)
    arguments = (model, problem, np.arange(45), np.arange(45, 60), 0, 0, None)
    fit_split(*arguments)  # so that no import is taken for a part of the fit
    files = set()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        fit_split(*arguments)
    finally:
        sys.setprofile(None)
    paths = [path for path in map(Path, files) if path.is_relative_to(PACKAGE)]
    return {path.relative_to(PACKAGE).as_posix() for path in paths}


@pytest.mark.parametrize("settings", MODELS, ids=str)
def test_the_fingerprint_holds_all_that_a_fit_runs_and_no_statistics(settings):
    model = ModelConfig(**settings)
    covered = reached(*fitting_code(model))
    assert len(files_run_by(model)) > 3
    assert files_run_by(model) <= covered
    assert {"jobs/fit.py", "jobs/context.py", "config/designs.py", "store/data.py"} <= covered
    assert not {"score/binomial.py", "score/summary.py", "score/evidence.py"} & covered
    assert ("score/ranking.py" in covered) == bool(model.tune or model.threshold)


def test_imports_are_written_in_the_one_form_that_is_followed():
    lines = [
        line.strip() for path in PACKAGE.rglob("*.py") for line in path.read_text().split("\n")
    ]
    assert not [line for line in lines if line.startswith(("import foldwise.", "from ."))]


def test_editing_statistics_refits_nothing_and_editing_a_fits_input_does(tmp_path):
    project = Project.create(tmp_path / "project", resampling={"folds": 2, "repeats": 1})
    project.run()
    for module, told in (("score/binomial.py", "No split needs"), ("jobs/context.py", "Fitting a")):
        edited = edited_source(tmp_path / "copy", module, "", "EDITED = 1\n")
        assert told in project.run("--dry-run", env=edited).stdout
