import numpy as np
import pandas as pd
import pytest
from project import table
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldwise


def test_a_frame_with_names_objects_and_a_class_from_a_notebook(tmp_path):
    class Broken(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            raise ValueError("not today")

        def predict(self, X):
            return X

    frame = table().set_axis(range(100, 160))
    models = {
        "named": "linear",
        "object": make_pipeline(StandardScaler(), LogisticRegression()),
        "tuned": {"learner": "knn", "tune": {"grid": {"n_neighbors": (1, 5)}}},
        "broken": Broken(),
    }
    with pytest.warns(UserWarning, match="broken failed on data: ValueError: not today"):
        results = foldwise.evaluate(
            frame, "y", models, tmp_path, folds=3, repeats=2, metric="f1", finalize="all"
        )

    assert results.predictions("object")["predicted"].equals(
        results.predictions("named")["predicted"]
    )
    assert set(results.leaderboard["metric"]) == {"f1"}
    assert len(results.choices.query("model == 'tuned'")) == 6
    assert results.metrics.equals(foldwise.load(tmp_path).metrics)
    assert "tuned" in repr(results) and "<table" in results._repr_html_()

    predicted = results.final_model("object").predict(frame)
    refitted = results.final_model("object", refit=True, trusted=["pickle"]).predict(frame)
    assert predicted.equals(refitted) and predicted.index.equals(frame.index)
    with pytest.raises(foldwise.InputError, match="not dict"):
        results.final_model("object").predict(frame.to_dict())
    with pytest.raises(foldwise.InputError, match="--trust pickle"):
        results.final_model("object", refit=True)


def test_objects_that_pick_columns_see_the_frames_own_dtypes(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "rounded": rng.integers(0, 9, 80).astype(float),
            "code": rng.integers(0, 3, 80),
            "flag": rng.random(80) < 0.5,
            "word": rng.choice(["u", "v"], 80),
            "kind": pd.Categorical(rng.choice(["p", "q"], 80)),
        }
    )
    y = np.where(frame["flag"] ^ (frame["code"] == 1), "a", "b")
    picked = make_column_transformer(
        ("passthrough", make_column_selector(dtype_include=["float", "bool"])),
        (OneHotEncoder(), make_column_selector(dtype_include=["int", "str"])),
        (OneHotEncoder(drop="first"), make_column_selector(dtype_include="category")),
    )
    models = {
        "picked": make_pipeline(picked, LogisticRegression()),
        "named": HistGradientBoostingClassifier(categorical_features=["word", "kind"], max_iter=5),
    }
    results = foldwise.evaluate(
        frame.assign(y=y), "y", models, tmp_path, scheme="holdout", repeats=1, finalize="none"
    )

    for name, model in models.items():
        found = results.predictions(name)
        is_test = frame.index.isin(found["row"])
        expected = model.fit(frame[~is_test], y[~is_test]).predict_proba(frame[is_test])
        np.testing.assert_allclose(found[["prob_a", "prob_b"]], expected)


def test_pandas_own_types_and_an_index_level_with_a_role(tmp_path):
    frame = table()[["y"]].assign(
        band=pd.cut(np.arange(60) % 4, [-1, 1, 3]),
        code=pd.Categorical([10, 20, 30] * 20),
        month=pd.period_range("2020-01", periods=60, freq="M"),
        sparse=pd.arrays.SparseArray([0, 1.5] * 30),
    )
    index = pd.MultiIndex.from_arrays([np.arange(60) // 6, range(60)], names=["site", "number"])
    results = foldwise.evaluate(
        frame.set_axis(index), "y", "tree", tmp_path, group="site", folds=2, repeats=1
    )

    assert results.data().iloc[1].drop("y").to_dict() == {
        "site": "0",
        "band": "(-1, 1]",
        "code": "20",
        "month": pd.Timestamp("2020-02-01"),
        "sparse": 1.5,
    }
    assert len(results.final_model().predict(frame)) == 60


def test_a_fold_for_each_group_is_scored_as_leave_one_out(tmp_path):
    frame = table().assign(g=np.arange(60) // 15)
    options = {"group": "g", "finalize": "none"}
    folded = foldwise.evaluate(frame, "y", "linear", tmp_path / "a", folds=4, repeats=3, **options)
    left_out = foldwise.evaluate(frame, "y", "linear", tmp_path / "b", scheme="loo", **options)

    for name in ("metrics", "comparisons", "datasets"):
        pd.testing.assert_frame_equal(getattr(folded, name), getattr(left_out, name))
    assert "leave_one_out" in set(folded.checks["check"])


def test_a_point_of_the_curve_that_cannot_be_fitted_costs_only_itself(tmp_path):
    results = foldwise.evaluate(
        table(), "y", "knn", tmp_path, folds=3, repeats=1, learning_curve=[0.05, 0.5]
    )
    curve = results.learning_curves.query("model == 'knn' and metric == 'accuracy'")
    assert list(curve["estimate"].isna()) == [True, False, False]
    assert "n_neighbors" in curve["note"].iloc[0]
    knn = results.models.set_index("model").loc["knn"]
    assert knn["status"] == "ok" and "No learning curve at 5% of the rows" in knn["message"]


def test_bad_input_raises(tmp_path):
    with pytest.raises(foldwise.InputError, match=r"X holds y itself.*a column's name"):
        foldwise.evaluate(table(), table()["y"], out=tmp_path)
    with pytest.raises(foldwise.InputError, match=r"Give LogisticRegression\(\)"):
        foldwise.evaluate(table(), "y", [LogisticRegression], out=tmp_path)
    with pytest.raises(foldwise.InputError, match="Did you mean 'repeats'"):
        foldwise.evaluate(table(), "y", out=tmp_path, repeat=3)
    with pytest.raises(foldwise.InputError, match="no column 'z'"):
        foldwise.evaluate(table(), "z", out=tmp_path)
    with pytest.raises(foldwise.InputError, match="holds no results"):
        foldwise.load(tmp_path)
