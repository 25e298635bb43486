"""A table with a target, and X with y, take the same features and give the same numbers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise

N = 80
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"a": RNG.normal(size=N), "b": RNG.normal(size=N), "spare": np.arange(N) % 7})
TABLE["y"] = (TABLE["a"] + RNG.normal(size=N) > 0.5).astype(int)
TABLE.index = RNG.permutation(N)
X, Y = TABLE.drop(columns="y"), TABLE["y"]
QUICK = {"folds": 3, "repeats": 1, "cores": 1, "comparison": {"test": "corrected_t"}}


def test_groups_weights_scorers_and_drop_give_the_same_scores(tmp_path):
    options = {
        "groups": np.arange(N) // 4,
        "sample_weight": pd.Series(RNG.integers(1, 4, N), TABLE.index),
        "scoring": ["neg_log_loss", "f1"],
        "drop": "spare",
        "finalize": "none",
    }

    of_table = foldwise.evaluate(TABLE, "y", "linear", tmp_path / "table", **options, **QUICK)
    of_arrays = foldwise.evaluate(X, Y, "linear", tmp_path / "arrays", **options, **QUICK)

    pd.testing.assert_frame_equal(of_table.scores, of_arrays.scores)
    facts = of_table.datasets.iloc[0]
    assert list(facts[["metric", "groups", "weight", "features"]]) == [
        "neg_log_loss",
        20,
        "weight",
        2,
    ]


def test_what_one_form_cannot_do_is_refused(tmp_path):
    with pytest.raises(foldwise.InputError, match="remove it from X"):
        foldwise.evaluate(X, Y, LogisticRegression(), tmp_path, drop="spare")
    with pytest.raises(foldwise.InputError, match="either `groups` or `group`"):
        foldwise.evaluate(TABLE, "y", "linear", tmp_path, groups=Y, group="spare")
    with pytest.raises(foldwise.InputError, match="use `weight`"):
        foldwise.evaluate("table.csv", "y", "linear", tmp_path, sample_weight=Y)


def test_an_object_gets_an_external_file_as_it_got_x(tmp_path):
    codes = pd.Categorical(np.where(TABLE["b"] > 0, "01", "02"))
    table = TABLE.assign(code=codes)
    own, other = table[:50], table[50:]
    other.iloc[:, ::-1].to_csv(tmp_path / "other.csv", index=False)
    encode = make_column_transformer((OneHotEncoder(), ["code"]), remainder="passthrough")
    models = {"mine": make_pipeline(encode, LogisticRegression()), "tree": "tree"}
    features, external = own.drop(columns="y"), {"other": tmp_path / "other.csv"}

    results = foldwise.evaluate(features, own["y"], models, tmp_path, external=external, **QUICK)

    expected = models["mine"].fit(features, own["y"]).predict_proba(other[features.columns])
    found = pd.read_parquet(tmp_path / "external/data/other/mine.parquet")
    np.testing.assert_allclose(found[["prob_0", "prob_1"]], expected)
    assert {"mine", "tree"} <= set(results.external["model"])
