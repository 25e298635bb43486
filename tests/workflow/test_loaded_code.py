"""Fits follow the modules and metrics that they really loaded, by whatever road."""

from project import Project, counting

import foldwise

ROADS = {
    "star": ("from package import *", "package/part.py"),
    "by_name": ("import importlib; importlib.import_module('hid' + 'den')", "hidden.py"),
    "by_path": ("import sys; sys.path.insert(0, 'l' + 'ib'); import far", "lib/far.py"),
    "by_file": (
        "import importlib.util as u; s = u.spec_from_file_location('x', 'lib/x.py'); "
        "s.loader.exec_module(u.module_from_spec(s))",
        "lib/x.py",
    ),
}
ONE_REPEAT = {"folds": 2, "repeats": 1}


def test_an_edit_refits_the_model_that_loaded_the_module_and_undoing_it_is_free(tmp_path):
    models = {name: counting(name) | {"learner": f"{name}.Counting"} for name in ROADS}
    project = Project.create(tmp_path / "first", models=models, resampling=ONE_REPEAT)
    for name, (statement, module) in ROADS.items():
        (project.folder / f"{name}.py").write_text(f"from own_learners import *\n{statement}\n")
        (project.folder / module).parent.mkdir(exist_ok=True)
        (project.folder / module).write_text("LIMIT = 1\n")
    (project.folder / "package" / "__init__.py").write_text("__all__ = ['part']\n")
    project.run("--cores", "1")
    project.take_fits()
    project = project.copy(tmp_path / "moved")
    assert "Nothing has changed" in project.run().stdout

    for name, (_, module) in ROADS.items():
        (project.folder / module).write_text("LIMIT = 2\n")
        told = project.run("--dry-run").stdout
        assert f"Fitting {name} on three: the model's code or libraries changed" in told
        (project.folder / module).write_text("LIMIT = 1\n")

    (project.folder / "hidden.py").write_text("LIMIT = 2\n")
    project.run("--cores", "1")
    assert project.take_fits() == {"by_name 3": 2}
    (project.folder / "hidden.py").write_text("LIMIT = 1\n")
    assert "No split needs a fit" in project.run("--dry-run").stdout


def test_editing_a_metric_rescores_and_refits_only_what_was_tuned_on_it(tmp_path):
    tuned = {"grid": {"depth": [1, 2]}, "folds": 2}
    models = {
        "plain": counting("plain"),
        "on_mine": counting("on_mine") | {"tune": tuned | {"metric": "mine"}},
        "on_f1": counting("on_f1") | {"tune": tuned | {"metric": "f1"}},
    }
    metrics = ["accuracy", {"mine": {"metric": "scoring.hits", "higher_is_better": True}}]
    project = Project.create(tmp_path, models=models, metrics=metrics, resampling=ONE_REPEAT)
    (tmp_path / "scoring.py").write_text(
        "from importlib import import_module\n"
        "def hits(y, predicted):\n    return import_module('worth').HIT * (y == predicted).mean()\n"
    )

    def estimate(worth):
        (tmp_path / "worth.py").write_text(f"HIT = {worth}\n")
        project.run("--cores", "1")
        table = foldwise.load(project.out).metrics.set_index(["model", "metric"])
        return table.loc[("plain", "mine"), "estimate"]

    before = estimate(1)
    project.take_fits()
    assert estimate(2) == 2 * before
    assert set(project.take_fits()) == {"on_mine 3"}

    project.config["metrics"].append({"fbeta": {"beta": 2}})
    project.config["datasets"]["three"]["subgroups"] = ["x1"]
    del project.config["models"]["on_mine"]
    estimate(2)
    assert estimate(4) == 4 * before
    assert project.take_fits() == {}
