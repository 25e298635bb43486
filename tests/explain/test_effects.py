"""Partial dependence equals scikit-learn's, and the telling words are the learner's own."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.inspection import partial_dependence
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.domain import Feature, Rows
from foldwise.explain.effects import MOST_COLUMNS, effects_of
from foldwise.fit import Problem, fit_final
from foldwise.fit.fitted import FittedModel
from foldwise.given.arrays import FitArguments
from foldwise.jobs.outputs import explanations

RANDOM = np.random.default_rng(0)
X = np.column_stack([RANDOM.normal(size=200), RANDOM.integers(0, 4, 200), RANDOM.random(200)])
SIGNAL = X[:, 0] * X[:, 1] - 3 * X[:, 2] + RANDOM.normal(size=200)
FEATURES = tuple(map(Feature, "abc"))


def problem_of(rows, X=X, features=FEATURES, **more):
    return Problem(X, features, rows, Resampling(), 0, **more)


def explained(problem, table="effects", **settings):
    model = ModelConfig(**{"learner": "linear"} | settings)
    return pd.DataFrame(explanations(fit_final(model, problem), problem, model)[table])


def classes_of(values, names, positive=None):
    edges = np.quantile(values, np.linspace(0, 1, len(names) + 1)[1:-1])
    return Rows("classification", np.digitize(values, edges), tuple(names), positive)


@pytest.mark.parametrize("weights", [None, RANDOM.integers(0, 4, 200) * 1.0])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_effects_are_scikit_learns_partial_dependence(n_classes, weights):
    rows, learner = Rows("regression", SIGNAL), "sklearn.tree.DecisionTreeRegressor"
    if n_classes:
        rows = classes_of(SIGNAL, "xyz"[:n_classes], 1 if n_classes == 2 else None)
        learner = "sklearn.tree.DecisionTreeClassifier"
    problem = problem_of(rows if weights is None else rows.with_roles(weights=weights))
    model = ModelConfig(learner=learner, params={"max_depth": 4})
    fitted = fit_final(model, problem)
    np.testing.assert_allclose(fitted.transform(problem.inputs), X, rtol=1e-6)
    found = pd.DataFrame(effects_of(fitted, problem, model))
    assert list(found["column"].unique()) == ["a", "b", "c"]
    for position, (_, own) in enumerate(found.groupby("column")):
        grid = {position: own["number"].unique()}
        expected = partial_dependence(
            fitted.learner, X, [position], custom_values=grid, sample_weight=weights, method="brute"
        )
        np.testing.assert_allclose(own["prediction"], expected["average"].ravel(), atol=1e-12)
    assert list(found.query("column == 'b'")["value"].unique()) == ["0", "1", "2", "3"]
    assert list(found["class"].dropna().unique()) == {0: [], 2: ["y"], 3: [*"xyz"]}[n_classes]


def test_a_pipeline_gets_the_users_own_labels():
    frame = pd.DataFrame({"dose": X[:, 0], "soil": np.array([*"pqrs"])[X[:, 1].astype(int)]})
    encoder = make_column_transformer((OneHotEncoder(), ["soil"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, DecisionTreeRegressor(max_depth=4)).fit(frame, SIGNAL)
    problem = problem_of(Rows("regression", SIGNAL), X[:, :0], (), given=FitArguments(frame))
    model = ModelConfig(learner="sklearn.pipeline.Pipeline").model_copy(update={"pickle": "p"})
    found = pd.DataFrame(effects_of(FittedModel([], pipeline, form="given"), problem, model))
    expected = partial_dependence(pipeline, frame, ["soil"], categorical_features=["soil"])
    soil = found.query("column == 'soil'")
    assert list(soil["value"]) == [*"pqrs"] and soil["number"].isna().all()
    np.testing.assert_allclose(soil["prediction"], expected["average"][0])


def test_the_first_class_can_be_positive_and_labels_alone_give_shares():
    problem = problem_of(classes_of(X[:, 0], "xy", positive=0))
    for learner, is_share in (("linear", False), ("sklearn.linear_model.RidgeClassifier", True)):
        found = explained(problem, learner=learner).query("column == 'a'")
        assert set(found["class"]) == {"x"} and found["note"].notna().all() == is_share
        assert found["prediction"].iloc[0] > 0.95 and found["prediction"].iloc[-1] < 0.05


def test_of_many_columns_and_rows_the_strong_ones_are_kept():
    wide = np.random.default_rng(1).normal(size=(2000, 40))
    rows = Rows("regression", 2 * wide[:, 37] - wide[:, 20])
    found = explained(problem_of(rows, wide, tuple(Feature(f"x{n}") for n in range(40))))
    assert found["column"].nunique() == MOST_COLUMNS
    for column, slope in (("x37", 2), ("x20", -1)):
        own = found[found["column"] == column]
        assert np.polyfit(own["number"], own["prediction"], 1)[0] == pytest.approx(slope)


def test_missing_values_dates_and_dropped_columns_get_no_effect():
    features = Feature("day:days"), Feature("soil", tuple("pqrs")), Feature("c")
    holed = np.where(np.arange(200)[:, None] % 9, X, np.nan)
    problem = problem_of(Rows("regression", SIGNAL), holed, features, sources=("day", "soil", "c"))
    assert list(explained(problem, drop=["c"])["value"]) == [*"pqrs"]


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_telling_words_have_the_largest_coefficients(n_classes):
    words = np.array([f"w{n}" for n in range(40)])
    drawn = np.random.default_rng(2).integers(0, 40, (300, 5))
    texts = np.array([" ".join(own) for own in words[drawn]], object)
    rows, learner = Rows("regression", drawn.mean(axis=1)), Ridge(tol=1e-10)
    if n_classes:
        rows = classes_of(rows.y, "xyz"[:n_classes], 0 if n_classes == 2 else None)
        learner = LogisticRegression(tol=1e-10)
    problem = problem_of(rows, np.empty((300, 0)), (), text={"review": texts})
    name = f"sklearn.linear_model.{type(learner).__name__}"
    found = explained(problem, "words", learner=name, params={"tol": 1e-10})
    vectorizer = TfidfVectorizer().fit(texts)
    coef = learner.fit(vectorizer.transform(texts).toarray(), rows.y).coef_.squeeze()
    lists = {0: [coef, -coef], 2: [-coef, coef], 3: 1.5 * coef}[n_classes]
    tops = [np.argsort(-values)[:10] for values in lists]
    assert list(found["word"]) == list(vectorizer.get_feature_names_out()[np.ravel(tops)])
    expected = np.ravel([values[top] for values, top in zip(lists, tops, strict=True)])
    np.testing.assert_allclose(found["coefficient"].abs(), expected, rtol=1e-4)
    assert list(found["class"].dropna().unique()) == [*"xyz"[:n_classes]]
    assert explained(problem, "words", learner="tree").empty
