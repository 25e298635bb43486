"""A library that pip put outside site-packages, as with --target, is not the user's own code."""

import importlib
import sys
import warnings

import numpy as np
import pytest

import foldwise
from foldwise.config.model import ModelConfig
from foldwise.plan.user_code.fingerprint import user_code
from foldwise.plan.user_code.modules import users_source

LIBRARY = """
import threading
from sklearn.linear_model import Ridge

LOCKS = {}

class Model(Ridge):
    def __init__(self):
        LOCKS["made"] = threading.Lock()
        super().__init__()

    def fit(self, X, y):
        with LOCKS.get("made", threading.Lock()):
            return super().fit(X, y)
"""


@pytest.fixture
def target(tmp_path, monkeypatch):
    files = {
        "elsewhere/__init__.py": LIBRARY,
        "elsewhere-1.2.dist-info/METADATA": "Name: elsewhere\nVersion: 1.2\n",
    }
    files["elsewhere-1.2.dist-info/RECORD"] = "".join(f"{name},,\n" for name in files)
    for name, text in (files | {"beside.py": "import elsewhere\n"}).items():
        (tmp_path / "libs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "libs" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "libs")
    yield tmp_path / "libs"
    sys.modules.pop("elsewhere", None)


def test_only_the_files_that_its_metadata_lists_are_the_librarys(target):
    assert users_source("elsewhere") is None
    assert users_source("beside") == target / "beside.py"
    code = user_code(ModelConfig(learner="beside.Model"), [str(target)])
    assert (list(code.names.values()), code.versions) == (["beside"], {"elsewhere": "1.2"})


def test_its_model_is_evaluated_without_a_warning(target, tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = importlib.import_module("elsewhere").Model()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        options = {"cv": 2, "finalize": "none", "cores": 1}
        results = foldwise.evaluate(X, X.sum(1), model, tmp_path / "out", **options)
    assert not [one for one in caught if "elsewhere" in str(one.message)]
    assert set(results.models["status"]) == {"ok"}
    assert results.run["versions"]["elsewhere"] == "1.2"
