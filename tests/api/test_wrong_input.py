"""No argument, however wrong, ends in a raw error of a library."""

from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import foldwise
from foldwise.workflow import resident

pytestmark = pytest.mark.filterwarnings("ignore")

N = 40
X = pd.DataFrame(np.random.default_rng(0).normal(size=(N, 2)), columns=["a", "b"])
Y = pd.Series(np.arange(N) % 2)
WRONG = [
    *(None, 3, 2.5, "zz", "a\0b", b"x\xff", [1, 2], [[1], [1, 2]], {"a": 1}, {1, 2}, object()),
    *(len, LogisticRegression, np.array(3), np.zeros((N, 2, 2)), X[:0], X["a"], X.to_records()),
    *(sparse.csr_matrix(X), pl.from_pandas(X).lazy(), X.assign(c=[10**30] * N)),
]


class Accepted(Exception):
    pass


def raw_errors(call):
    found = []
    for value in WRONG:
        try:
            with suppress(foldwise.InputError, Accepted):
                call(value)
        except Exception as error:
            found.append((value, error))
    return found


@pytest.mark.parametrize(
    "argument",
    [
        "frame_or_path",
        "target",
        "models",
        "out",
        "cv",
        "scoring",
        "groups",
        "sample_weight",
        "params",
        "metric",
        "name",
        "subgroups",
        "group",
        "folds",
    ],
)
def test_each_argument_of_evaluate(argument, tmp_path, monkeypatch):
    def accept(*_, **__):
        raise Accepted

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(resident, "run_workflow", accept)
    usual = {"frame_or_path": X, "target": Y, "models": "tree"}
    assert not raw_errors(lambda value: foldwise.evaluate(**usual | {argument: value}))


def test_results_and_the_saved_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = foldwise.evaluate(X, Y, {"m": LogisticRegression()}, cv=2, cores=1, keep_models=True)
    final, loaded = results.final_model(), foldwise.load()
    for call in (
        *(foldwise.load, foldwise.load_model, results.data, results.predictions, results.plot),
        *(
            results.final_model,
            results.plot().save,
            final.predict,
            final.predict_table,
            final.score,
        ),
        lambda value: results.mistakes("m", n=value),
        lambda value: loaded.fold_models("m", trusted=value),
        lambda value: loaded.final_model(trusted=value),
        lambda value: final.score(X, value),
        lambda value: final.score(X, Y, value),
    ):
        assert not raw_errors(call)
    with pytest.warns(UserWarning, match="X and y have the same index in different orders"):
        final.score(X, Y[::-1])


def test_values_in_place_of_a_columns_name(tmp_path):
    with pytest.raises(foldwise.InputError, match=r"names of columns, not Series. \(subgroups\)"):
        foldwise.evaluate(X, Y, "tree", tmp_path, subgroups=Y)


def test_labels_that_a_card_cannot_hold_come_back_as_text(tmp_path):
    results = foldwise.evaluate(X, Y.astype("timedelta64[s]"), "tree", tmp_path, cv=2, cores=1)
    assert set(results.final_model().predict(X)) == {"0 seconds", "1 seconds"}
