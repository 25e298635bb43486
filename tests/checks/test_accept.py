import ast
import warnings

import pandas as pd
import pytest
from project import FOLDWISE, run, table
from support import ROOT

import foldwise
from foldwise.api.evaluation import _frame_of
from foldwise.checks.table import CHECKS
from foldwise.config.check_names import CHECK_NAMES
from foldwise.config.load import Overrides, configure
from foldwise.errors import InputError


def with_copies():
    frame = table(n_rows=120).assign(flat=1)
    frame["y"] = frame.y.where(frame.index % 4 == 0, "no")
    return pd.concat([frame, frame[:30]], ignore_index=True)


def fits(out):
    return {path: path.stat().st_mtime_ns for path in (out / "work/fits").rglob("*.*")}


def test_accepted_checks_leave_the_verdict_and_refit_nothing(tmp_path):
    with_copies().to_csv(tmp_path / "t.csv", index=False)
    command = [*FOLDWISE, "run", "t.csv", "--target", "y", "--models", "linear", "--cores", 1]
    command += ["--folds", 3, "--repeats", 1, "--metric"]
    before = " ".join(run([*command, "accuracy"], tmp_path).stdout.split())
    told = ("duplicate rows", "`accept` (--accept)", "'flat'", "accuracy says little")
    assert all(words in before for words in told)
    stored = fits(out := tmp_path / "results")

    after = run([*command, "roc_auc", "--accept", "duplicates,constant"], tmp_path).stdout
    assert not any(words in " ".join(after.split()) for words in (*told, "Do not rely"))
    assert stored and fits(out) == stored
    checks = pd.read_parquet(out / "tables/checks.parquet").query("level != 'guess'")
    assert checks["check"].tolist() == ["duplicates", "constant"]
    assert set(checks["level"]) == {"accepted"} and not checks["undermines"].any()
    top, _, accepted = (out / "report.html").read_text().partition("Accepted warnings")
    assert "duplicate rows" in accepted and "duplicate rows" not in top


def test_an_accepted_check_is_no_python_warning(tmp_path):
    frame = with_copies()
    call = (frame.drop(columns="y"), frame.y, "linear", tmp_path)
    with pytest.warns(UserWarning, match="duplicate rows.*`groups=`"):
        foldwise.evaluate(*call, cv=2, cores=1)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        foldwise.evaluate(*call, cv=2, cores=1, accept="duplicates")


def test_weights_in_another_order_can_be_accepted_beside_a_table():
    frame = table(n_rows=20)
    weights = pd.Series(1.0, frame.index[::-1])
    with pytest.warns(UserWarning, match="different orders"):
        _frame_of(frame, None, weights, {})
    with warnings.catch_warnings(action="error", category=UserWarning):
        _frame_of(frame, None, weights, {"accept": "index_order"})


def test_an_unknown_name_is_refused(tmp_path):
    settings = {"datasets": {"d": {"builtin": "iris", "accept": ["duplicate"]}}}
    with pytest.raises(InputError, match=r"Did you mean 'duplicates'\?.*datasets.d.accept"):
        configure(settings, Overrides(), tmp_path)


def test_the_option_adds_to_the_config(tmp_path):
    settings = {"datasets": {"d": {"builtin": "iris", "accept": "leak"}}}
    config = configure(settings, Overrides(dataset={"accept": ["constant"]}), tmp_path)
    assert config.datasets["d"].accept == ["leak", "constant"]


def test_every_check_can_be_accepted():
    named = {
        getattr(call.args[0], "value", None)
        for path in (ROOT / "src/foldwise").rglob("*.py")
        for call in ast.walk(ast.parse(path.read_text()))
        if isinstance(call, ast.Call) and ast.unparse(call.func) in ("Check", "self._warn")
        if call.args and ast.unparse(call.args[-1]) != "'guess'"
    }
    assert {name for name in named if isinstance(name, str)} | set(CHECKS) <= set(CHECK_NAMES)
