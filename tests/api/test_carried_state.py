"""An object is pickled, its modules are forgotten, and it is loaded as a job would load it."""

import importlib
import pickle
import sys
import threading

import pytest

from foldwise.errors import InputError
from foldwise.plan.user_code import session

FILES = {
    "__init__": "",
    "settings": "import threading\nCOLUMN = 0\nSOURCE = {'column': 0, 'lock': threading.Lock()}\n",
    "between": "from lab import settings\ndef column():\n    return settings.COLUMN\n",
}


def forget():
    for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
        del sys.modules[name]


@pytest.fixture
def function_with(tmp_path, monkeypatch):
    def make(body):
        (tmp_path / "lab").mkdir()
        for name, text in (FILES | {"model": f"def fit():\n    {body}\n"}).items():
            (tmp_path / "lab" / f"{name}.py").write_text(text)
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module("lab.model").fit, importlib.import_module("lab.settings")

    monkeypatch.setattr(session, "_seen", set())
    monkeypatch.setattr(session, "changed_variables", {})
    yield make
    forget()


def in_a_job(function):
    stored = session.dumps(function)
    forget()
    return pickle.loads(stored)


@pytest.mark.parametrize(
    "body",
    [
        "import lab.settings; return lab.settings.COLUMN",
        "from lab.settings import COLUMN; return COLUMN",
        "from . import settings; return settings.COLUMN",
        "from .settings import COLUMN; return COLUMN",
        "import importlib; return importlib.import_module('lab.settings').COLUMN",
        "from lab import between; return between.column()",  # which is not imported yet
    ],
)
def test_a_module_that_is_imported_inside_a_function_keeps_its_variables(body, function_with):
    fit, settings = function_with(body)
    settings.COLUMN = 1
    assert in_a_job(fit)() == 1


def test_code_from_a_cell_keeps_them_too(function_with):
    function_with("pass")[1].COLUMN = 1
    cell = {"__name__": "__main__"}
    exec("def fit():\n    import lab.settings as s\n    return s.COLUMN", cell)
    assert in_a_job(cell["fit"])() == 1


def test_a_variable_that_cannot_be_pickled_comes_from_the_import(function_with):
    fit, _ = function_with("from .settings import SOURCE; return SOURCE['column']")
    with pytest.warns(UserWarning, match=r"lab\.settings\.SOURCE cannot be pickled"):
        assert in_a_job(fit)() == 0


@pytest.mark.filterwarnings("ignore:.*cannot be pickled")
@pytest.mark.parametrize("name", ["SOURCE", "COLUMN", "ADDED"])
def test_a_changed_variable_that_cannot_be_pickled_is_refused(name, function_with):
    fit, settings = function_with(f"from .settings import {name}")
    setattr(settings, name, {"column": 1, "lock": threading.Lock()})
    with pytest.raises(InputError, match=rf"lab\.settings\.{name} was changed.*cannot be pickled"):
        in_a_job(fit)
