"""Editors and type checkers know the tables, the options and the models."""

import re
import subprocess
import sys
from inspect import signature

from support import ROOT

import foldwise
from foldwise.api.keywords import Options
from foldwise.api.options import SECTIONS
from foldwise.tables import TABLES, TableAttributes

SCRIPT = """
import foldwise

results = foldwise.evaluate("my.csv", "y", ["linear"], folds=5, importance=True, drop=["id"])
print(results.leaderboard, results.effects, results.requirements, results.passed)
print(results.final_model().predict_proba([[1]]), foldwise.load_model("m").predict_proba([[1]]))
print(results.plot("roc").data, results.plot("roc").draw(), foldwise.__version__)
results.leaderbord  # attr-defined
results.plot("roc").date  # attr-defined
results.final_model().predict_probas  # attr-defined
foldwise.evalute  # attr-defined
foldwise.evaluate("my.csv", "y", foldz=5)  # call-arg
foldwise.evaluate("my.csv", "y", folds="five")  # arg-type
"""


def test_every_table_is_typed():
    expected = {*TABLES, "external_comparisons"}  # which is made from `comparisons`
    assert set(TableAttributes.__annotations__) == expected, "Update TableAttributes in tables.py."


def test_every_option_is_typed():
    keys = set().union(*SECTIONS.values(), ["X", "y", "estimator"])
    expected = keys - set(signature(foldwise.evaluate).parameters)
    assert set(Options.__annotations__) == expected, "Update Options in api/keywords.py."


def test_a_model_from_a_table_has_the_probabilities_that_its_type_promises():
    results = foldwise.load(ROOT / "tests/formats/2/results")
    name = results.final_models.query("dataset == 'plants'")["model"].iloc[0]
    model, data = results.final_model(name, "plants", refit=True), results.data("plants")
    expected = model.predict_table(data)[[f"prob_{label}" for label in model.classes_]]
    assert (model.predict_proba(data) == expected).all(axis=None)


def test_mypy_finds_the_mistakes_of_a_script_and_nothing_else(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    # Following the other libraries would take most of the time, and add nothing.
    settings = "[mypy]\nfollow_imports = skip\n[mypy-foldwise.*]\nfollow_imports = silent\n"
    (tmp_path / "mypy.ini").write_text(settings)
    command = [sys.executable, "-m", "mypy", "script.py"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    errors = re.findall(r"^script.py:(\d+): error: .*\[([\w-]+)\]$", printed, re.M)
    lines = enumerate(SCRIPT.splitlines(), 1)
    assert errors == [(str(n), line.split("# ")[1]) for n, line in lines if "#" in line], printed
    assert (ROOT / "src/foldwise/py.typed").exists()
