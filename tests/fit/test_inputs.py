"""A model's own columns, and the forms in which learners and steps get them."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from fit.problems import (
    FEATURES,
    SEED,
    TEST,
    TRAIN,
    as_frame,
    assert_same,
    chosen,
    mixed,
    plain_encoder,
    refusal,
    run,
    run_object,
    saved_and_loaded,
    with_target,
)
from pydantic import ValidationError
from scipy.sparse import csr_matrix, issparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.domain import Feature, Rows
from foldwise.fit import Problem, StepCache, describe, fit_final, predict_with
from foldwise.fit.advice.inputs import input_checks
from foldwise.given.arrays import FitArguments

Y = mixed().rows.y


def with_notes(problem, y=Y, alone=False):
    rng, filler = np.random.default_rng(0), [f"word{k}" for k in range(150)]
    notes = [" ".join([["Broken", "lovely"][label], *rng.choice(filler, 3)]) for label in y]
    notes[3], notes[-1] = "", notes[-1] + " unheard"
    problem = replace(problem, text={"notes": np.array(notes, object)})
    return replace(problem, X=np.empty((120, 0)), features=()) if alone else problem


def assert_survives_saving(fit, problem):
    again = predict_with(saved_and_loaded(fit.model), problem.inputs.take(TEST), 2)
    np.testing.assert_array_equal(again.scores, fit.scores)


@pytest.mark.parametrize("learner", ["linear", "naive_bayes"])
def test_features_and_drop_equal_a_table_of_those_columns(learner):
    problem = replace(mixed(), sources=("colour", "height", "when", "when", "weight"))
    narrow = replace(mixed(), X=problem.X[:, [0, 1, 4]], features=(*FEATURES[:2], FEATURES[4]))
    model = {"learner": learner, "steps": [{"wrapper": {"k": 2}}]}
    expected = run(narrow, **model).scores
    for columns in {"drop": "when"}, {"features": ["weight", "colour", "height"]}:
        np.testing.assert_array_equal(run(problem, **model, **columns).scores, expected)


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"drop": ["hieght"]}, "Did you mean 'height'?"),
        ({"drop": [feature.name for feature in FEATURES]}, "no feature left"),
        ({"input": "frame"}, "takes only numbers"),
        ({"learner": "boosting", "input": "sparse"}, "does not take a sparse matrix"),
        ({"learner": "rules", "input": "sparse"}, "does not take a sparse matrix"),
    ],
)
def test_columns_and_forms_that_cannot_work_are_refused(settings, told):
    assert told in refusal(mixed(), **{"learner": "linear"} | settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"features": []},
        {"predictions": "a.csv", "calibrate": "sigmoid"},
        {"features": "a", "drop": "b"},
        {"threshold": {"recall": 1, "specificity": 1}},
    ],
)
def test_settings_that_contradict_are_refused(settings):
    with pytest.raises(ValidationError):
        ModelConfig(**settings)


def test_boosting_on_a_frame_equals_scikit_learns_on_that_frame():
    problem, frame = mixed(), as_frame(mixed())
    fit = run(problem, "boosting", input="frame", params={"max_iter": 5})
    peer = HistGradientBoostingClassifier(max_iter=5).fit(frame.iloc[TRAIN], Y[TRAIN])
    np.testing.assert_array_equal(fit.scores, peer.predict_proba(frame.iloc[TEST]))
    assert fit.model.form == "frame"
    assert_survives_saving(fit, problem)


def many_levels():
    codes = np.append(np.arange(400), np.arange(400) % 2)
    feature = Feature("id", tuple(map(str, range(400))), "str")
    rows = Rows("classification", codes % 2, ("even", "odd"), 0)
    return Problem(codes[:, None] * 1.0, (feature,), rows, Resampling(), 0)


def test_boosting_takes_a_category_of_more_levels_than_it_has_bins():
    model = ModelConfig(learner="boosting", input="frame", params={"max_iter": 5})
    assert fit_final(model, many_levels()).predict(np.array([[0.0], [1.0]])).tolist() == [0, 1]


def test_sparse_input_has_the_numbers_of_the_matrix_and_every_level():
    fit = run(mixed(), "linear", input="sparse")
    assert_same(fit, make_pipeline(plain_encoder(), LogisticRegression()), mixed(), atol=1e-6)
    assert_survives_saving(fit, mixed())
    final = fit_final(ModelConfig(learner="tree", input="sparse"), many_levels())
    X = final.transform(many_levels().X)
    assert (issparse(X), X.shape, final.form) == (True, (800, 400), "sparse")
    assert "id = " in describe(final, ("even", "odd"))


@pytest.mark.parametrize(
    ("model", "form"),
    [
        ({"learner": "linear"}, "sparse"),
        ({"learner": "linear", "input": "matrix"}, "matrix"),
        ({"learner": "boosting", "params": {"max_iter": 2}}, "matrix"),
        ({"learner": "naive_bayes"}, "native"),
        ({"learner": "linear", "steps": ["pca"]}, "matrix"),
        ({"learner": "linear", "steps": ["chi2"]}, "matrix"),
        ({"learner": "linear", "steps": ["wilson"]}, "sparse"),
        ({"learner": "linear", "steps": ["standardize"]}, "matrix"),
    ],
)
def test_a_steps_sparse_output_stays_sparse_where_it_is_taken(model, form):
    steps = [{"sklearn.preprocessing.SplineTransformer": {"sparse_output": True}}]
    fit = run(mixed(), **model | {"steps": steps + model.get("steps", [])})
    assert fit.model.form == form
    assert issparse(fit.model.transform(mixed().X)) == (form == "sparse")


def test_a_learner_that_could_take_native_columns_is_told_how():
    def advice(learner, **settings):
        return [
            c.message for c in input_checks("m", ModelConfig(learner=learner, **settings), mixed())
        ]

    assert "Add `input: frame`" in advice("boosting")[0]
    assert "one-hot" not in advice("boosting", features=["height"])[0]
    assert advice("boosting", input="matrix") == advice("boosting", input="frame") == []
    assert advice("linear") == []


@pytest.mark.parametrize(("unit", "offset"), [(1e-12, 0), (1, 1.7e9)])
def test_a_tree_that_loses_a_columns_digits_is_told_the_remedy(unit, offset):
    problem = replace(mixed(), X=mixed().X * [1, unit, 1, 1, 1] + [0, offset, 0, 0, 0])
    [check] = input_checks("m", ModelConfig(learner="tree"), problem)
    assert (check.column, "`steps: [standardize]`" in check.message) == ("height", True)
    assert input_checks("m", ModelConfig(learner="tree"), mixed()) == []
    mended = run(problem, "tree", steps=["standardize"])
    np.testing.assert_array_equal(mended.predicted, run(mixed(), "tree").predicted)


def test_missing_indicators_equal_scikit_learns():
    problem = with_target(mixed(), np.isnan(mixed().X[:, 1]) * 1)
    numbers = replace(problem, X=problem.X[:, 1:3], features=FEATURES[1:3])
    peer = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), LogisticRegression())
    assert_same(run(numbers, "linear", missing_indicators=True), peer, numbers)
    fit = run(problem, "tree", missing_indicators=True)
    assert describe(fit.model, ("bad", "good")).startswith("height:missing <= 0.5: bad")
    assert_survives_saving(fit, problem)


def test_text_features_equal_a_tfidf_pipeline_fitted_on_the_training_rows():
    problem = with_notes(mixed())
    table = pd.DataFrame(problem.X).rename(columns=str).assign(notes=problem.text["notes"])
    both = make_column_transformer((plain_encoder(), list("01234")), (TfidfVectorizer(), "notes"))
    peer = make_pipeline(both, LogisticRegression()).fit(table.iloc[TRAIN], Y[TRAIN])
    fit = run(problem, "linear")
    np.testing.assert_allclose(fit.scores, peer.predict_proba(table.iloc[TEST]), atol=1e-6)
    assert fit.model.form == "sparse" and "notes:unheard" not in fit.model.input_names
    assert_survives_saving(fit, problem)
    without = run(problem, "linear", drop=["notes"])
    np.testing.assert_array_equal(without.scores, run(mixed(), "linear").scores)


@pytest.mark.parametrize(
    "model",
    [
        {"learner": "tree"},
        {"learner": "naive_bayes", "missing_indicators": True},
        {"learner": "rules"},
        {"learner": "boosting", "params": {"max_iter": 5}},
        {"learner": "boosting", "params": {"max_iter": 5}, "input": "frame"},
        {"learner": "svm", "steps": ["standardize", "wilson"], "calibrate": "sigmoid"},
        {"learner": "knn", "steps": [{"pca": {"n_components": 2}}]},
        {"learner": "linear", "steps": [{"chi2": {"k": 2}}], "tune": {"grid": {"C": [1, 9]}}},
        {"learner": "linear", "steps": ["sklearn.feature_extraction.text.CountVectorizer"]},
    ],
)
def test_any_model_learns_from_text_alone(model, tmp_path):
    problem = with_notes(mixed(), alone=True)
    fit = run(problem, cache=StepCache(tmp_path), **model)
    assert (fit.predicted == Y[TEST]).mean() > 0.9
    assert set(chosen(fit, "attribute")) <= {("chi2", "notes:broken"), ("chi2", "notes:lovely")}
    assert_survives_saving(fit, problem)


def test_words_that_are_picked_on_shuffled_labels_score_at_chance():
    rows, right = np.arange(120), []
    for seed in range(3):
        y = np.random.default_rng(seed).permutation(120) % 2
        problem = with_target(with_notes(mixed(), alone=True), y)
        for test in rows.reshape(4, -1):
            fit = run(problem, "linear", np.delete(rows, test), test, steps=["correlation"])
            right.append(fit.predicted == y[test])
    assert 0.4 < np.mean(right) < 0.58


def test_text_reaches_a_users_pipeline_as_text(tmp_path):
    problem = with_notes(mixed())
    table = as_frame(problem).assign(notes=problem.text["notes"])
    words = TfidfVectorizer(analyzer="char", ngram_range=(2, 3))
    columns = make_column_transformer((words, "notes"), (SimpleImputer(), ["noise"]))
    for first, X, settings in (columns, table, {}), (words, table.notes, {"features": "notes"}):
        mine = make_pipeline(first, LogisticRegression())
        fit = run_object(problem, mine, tmp_path, **settings)
        expected = mine.fit(X.iloc[TRAIN], Y[TRAIN]).predict_proba(X.iloc[TEST])
        np.testing.assert_allclose(fit.scores, expected)
    with pytest.raises(AssertionError, match=r"Add `features: \[notes\]`"):
        run_object(problem, mine, tmp_path)


@pytest.mark.parametrize("categorical", [[0], ["colour"], "auto"])
def test_smotenc_sees_the_users_columns_and_class_names(categorical):
    from imblearn.over_sampling import SMOTENC
    from imblearn.pipeline import make_pipeline as with_samplers

    table = pd.read_csv(Path(__file__).with_name("smotenc.csv"), dtype={"colour": "category"})
    y, levels = table.pop("y"), tuple(table.colour.cat.categories)
    X = table.assign(colour=table.colour.cat.codes).to_numpy(float)
    rows = Rows("classification", (y == "yes").to_numpy() * 1, ("no", "yes"), 1)
    features = (Feature("colour", levels, "str"), Feature("x"), Feature("z"))
    params = {"categorical_features": categorical, "sampling_strategy": {"yes": 150}}
    every, step = np.arange(len(X)), {"imblearn.over_sampling.SMOTENC": params}
    fit = run(Problem(X, features, rows, Resampling(), 0), "linear", every, every, steps=[step])
    encode = make_column_transformer((StandardScaler(), ["x", "z"]), (OneHotEncoder(), ["colour"]))
    peer = with_samplers(SMOTENC(**params, random_state=SEED), encode, LogisticRegression())
    np.testing.assert_allclose(fit.scores, peer.fit(table, y).predict_proba(table), atol=1e-8)


def test_a_resampler_of_columns_copes_with_missing_values_and_refuses_text():
    steps = [{"imblearn.over_sampling.SMOTENC": {"categorical_features": ["colour", "shape"]}}]
    assert (run(mixed(), "naive_bayes", steps=steps).predicted == Y[TEST]).mean() > 0.7
    assert "cannot make new text" in refusal(with_notes(mixed()), "linear", steps=steps)


def test_a_step_that_names_columns_gets_them():
    steps = [{"sklearn.preprocessing.OneHotEncoder": {"handle_unknown": "ignore"}}]
    fit = run(mixed(), "tree", features=["colour"], steps=steps)
    assert fit.model.input_names[:3] == ["colour_blue", "colour_green", "colour_red"]


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, csr_matrix, np.ndarray.tolist])
def test_an_object_gets_x_as_given_in_the_order_of_the_split(container, tmp_path):
    X, labels = np.nan_to_num(mixed().X), np.array([10, 2])
    bare = replace(mixed(), X=np.empty((120, 0)), features=())
    problem, train = replace(bare, given=FitArguments(container(X), labels)), TRAIN[::-1]
    mine = RandomForestClassifier(3, class_weight={10: 3, 2: 1}, random_state=0)
    fit = run_object(problem, mine, tmp_path, train=train)
    mine.fit(container(X[train]), labels[Y[train]])
    np.testing.assert_array_equal(fit.scores[:, ::-1], mine.predict_proba(container(X[TEST])))
    np.testing.assert_array_equal(labels[fit.predicted], mine.predict(container(X[TEST])))
    assert run(problem, "baseline").scores.shape == (30, 2)


@pytest.mark.parametrize("learner", ["linear", "naive_bayes"])
def test_a_saved_model_takes_under_150_bytes_a_column(learner):
    X = np.random.default_rng(0).normal(size=(120, 2000))
    problem = replace(mixed(), X=X, features=tuple(Feature(f"x{k}") for k in range(2000)))
    final = fit_final(ModelConfig(learner=learner), problem)
    assert len(skops.io.dumps(final)) < 150 * 2000
    np.testing.assert_array_equal(saved_and_loaded(final).predict(X), final.predict(X))


@pytest.mark.parametrize("lacking", ["fcntl", "flock"])
def test_steps_are_shared_where_files_cannot_be_locked(lacking, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(38, "Function not implemented")

    if lacking == "fcntl":
        monkeypatch.setitem(sys.modules, "fcntl", None)
    else:
        monkeypatch.setattr("fcntl.flock", refuse)
    assert [StepCache(tmp_path).get("key", lambda v=v: v) for v in (1, 2)] == [1, 1]
