"""One quick pass through the product, which .ci/smoke repeats on other versions of everything.

It needs only pytest and foldwise's own dependencies.
"""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise

N = 90


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    size = rng.normal(size=N).round(3)
    return pd.DataFrame(
        {
            "name": [f"row {k}" for k in range(N)],
            "size": np.where(np.arange(N) == 3, np.nan, size),
            "colour": rng.choice(np.array(["red", "blå", None], object), N, p=[0.45, 0.45, 0.1]),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(N), unit="D"),
            "y": np.where(size + rng.normal(size=N) > 0, "yes", "no"),
        }
    )


def command(*arguments, folder):
    done = subprocess.run(
        [sys.executable, "-m", "foldwise", *arguments], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_file_is_evaluated_and_its_model_is_used(frame, tmp_path):
    frame.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "config.yaml").write_text("""
datasets: {data: {path: data.csv, target: y, id: name, subgroups: colour}}
resampling: {folds: 3, repeats: 2}
finalize: all
models:
  linear: {}
  svm: {calibrate: sigmoid}
  tree: {tune: {grid: {max_depth: [1, 3]}}}
  forest: {params: {n_estimators: 3}}
""")

    assert "among the best" in command("run", "config.yaml", folder=tmp_path)

    results = foldwise.load(tmp_path / "results")
    assert results.models["message"].isna().all(), results.models["message"].tolist()
    assert results.data()["colour"].isna().sum() == frame["colour"].isna().sum()
    for name, table in results.tables.items():
        assert not table.astype(object).isin(["nan", "None", "<NA>"]).any(axis=None), name
    assert "<svg" in (tmp_path / "results" / "report.html").read_text()
    for model in ("linear", "svm", "tree", "forest"):
        final = results.final_model(model)
        found = final.predict(frame)
        assert found.equals(final.predict(tmp_path / "data.csv"))
        assert list(found["name"]) == list(frame["name"])
    accuracy = final.score(frame).set_index("metric").loc["accuracy", "estimate"]
    assert accuracy == pytest.approx((found["predicted"] == frame["y"]).mean())
    assert "--target" in command("run", "--help", folder=tmp_path)


def test_a_pipeline_gets_the_scores_of_cross_validate(frame, tmp_path):
    frame = frame.dropna(subset="size").set_index("name")
    X, y = frame.drop(columns=["size", "day"]), frame["size"]
    mine = make_pipeline(make_column_transformer((OneHotEncoder(), ["colour", "y"])), Ridge())
    scoring = "neg_mean_squared_error"

    results = foldwise.evaluate(X, y, {"mine": mine, "knn": "knn"}, tmp_path, cv=3, scoring=scoring)

    expected = cross_val_score(mine, X, y, cv=3, scoring=scoring)
    np.testing.assert_allclose(results.scores.query("model == 'mine'")["value"], expected)
    assert list(results.predictions("mine").index) == list(X.index)
    assert set(results.models["status"]) == {"ok"}
    assert len(results.mistakes("knn", n=4)) == 4 and "<svg" in results._repr_html_()
    assert results.final_model().predict(X).shape == y.shape
