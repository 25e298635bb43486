import pytest
from project import table
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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
    assert predicted.equals(refitted)
    with pytest.raises(foldwise.InputError, match="--trust pickle"):
        results.final_model("object", refit=True)


def test_bad_input_raises(tmp_path):
    with pytest.raises(foldwise.InputError, match="Did you mean 'repeats'"):
        foldwise.evaluate(table(), "y", out=tmp_path, repeat=3)
    with pytest.raises(foldwise.InputError, match="no column 'z'"):
        foldwise.evaluate(table(), "z", out=tmp_path)
    with pytest.raises(foldwise.InputError, match="holds no results"):
        foldwise.load(tmp_path)
