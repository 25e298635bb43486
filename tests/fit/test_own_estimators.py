from dataclasses import replace

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from fit.problems import FEATURES, TEST, TRAIN, assert_same, mixed, plain_encoder, run, with_target
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from foldwise.fit.fitted import PredictionError
from foldwise.learners import NaiveBayes


@pytest.fixture
def run_object(tmp_path):
    def run_object(estimator, problem=None, **settings):
        path = tmp_path / "model.pickle"
        path.write_bytes(cloudpickle.dumps(estimator))
        return run(problem or mixed(), "tree", pickle=str(path), **settings)

    return run_object


def test_a_bare_class_gives_repeatable_labels_and_no_scores():
    first, second = (run(mixed(3), "fit.own.Careless") for _ in range(2))
    assert first.predicted.tolist() == second.predicted.tolist()
    assert (first.scores, first.score_kind) == (None, None)


def test_a_parameter_may_name_a_class_and_columns_follow_the_learners_order():
    fit = run(mixed(3), "fit.own.Favourite", params={"label": "great"})
    assert set(fit.predicted) == {2}
    assert fit.scores[0].tolist() == [0, 0, 1]


@pytest.mark.parametrize(("classes", "name"), [(("bad", "good"), "bad"), (("1", "2"), 1)])
def test_class_weights_go_by_name(classes, name, run_object):
    problem = replace(mixed(), rows=replace(mixed().rows, classes=classes))
    peer = make_pipeline(plain_encoder(), LogisticRegression(class_weight={0: 5}))
    assert_same(run(problem, "linear", params={"class_weight": {name: 5}}), peer, problem)
    own = make_pipeline(LogisticRegression(class_weight={name: 5}))
    assert_same(run_object(own, problem, steps=["standardize"]), peer, problem, atol=1e-6)


def test_a_weight_for_a_class_missing_from_training_is_left_out():
    problem = with_target(mixed(3), mixed(2).rows.y + 1)
    fit = run(problem, "linear", params={"class_weight": {"bad": 9, "good": 5}})
    expected = run(mixed(2), "linear", params={"class_weight": {"bad": 5}})
    np.testing.assert_array_equal(fit.scores[:, 1:], expected.scores)


def test_nested_random_states_are_set(run_object):
    nested = make_pipeline(ExtraTreesClassifier(3))
    expected = run(mixed(), "sklearn.ensemble.ExtraTreesClassifier", params={"n_estimators": 3})
    np.testing.assert_array_equal(run_object(nested).scores, expected.scores)


@pytest.mark.filterwarnings("ignore:For backward compatibility")
@pytest.mark.parametrize(
    "categories",
    [["colour", "shape"], *(make_column_selector(dtype_include=t) for t in (object, "category"))],
)
def test_a_pipeline_that_picks_columns_gets_the_users_table(categories, run_object):
    problem = mixed()
    frame = pd.DataFrame(problem.X, columns=[feature.name for feature in FEATURES])
    for feature in FEATURES[0], FEATURES[3]:
        frame[feature.name] = frame[feature.name].map(dict(enumerate(feature.levels)))

    def pipeline(categories):
        numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
        encode = (numbers, ["height"]), (OneHotEncoder(handle_unknown="ignore"), categories)
        return make_pipeline(make_column_transformer(*encode), LogisticRegression())

    peer = pipeline(["colour", "shape"]).fit(frame.iloc[TRAIN], problem.rows.y[TRAIN])
    expected = peer.predict_proba(frame.iloc[TEST])
    np.testing.assert_allclose(run_object(pipeline(categories)).scores, expected)


def test_a_native_object_gets_the_columns_as_they_are(run_object):
    np.testing.assert_array_equal(
        run_object(NaiveBayes()).scores, run(mixed(), "naive_bayes").scores
    )


def test_an_imputer_sees_what_is_missing():
    step = {"sklearn.impute.SimpleImputer": {"add_indicator": True}}
    problem = with_target(mixed(), np.isnan(mixed().X[:, 1]) * 1)
    fit = run(problem, "tree", test=TRAIN, steps=[step], params={"max_depth": 1})
    assert (fit.predicted == problem.rows.y[TRAIN]).all()


def test_a_resampling_step_acts_on_training_rows_alone():
    y = mixed().rows.y[TRAIN]
    fit = run(mixed(), "baseline", steps=["fit.own.Doubling"])
    assert fit.scores[:, 1] == pytest.approx([y.sum() / (y.sum() + 2 * (y == 0).sum())] * len(TEST))


@pytest.mark.parametrize(
    ("n_classes", "params", "told"),
    [
        (0, {"predicted": [np.nan]}, "predictions hold NaN or infinite"),
        (0, {"predicted": [1, 2]}, r"shape \(30, 2\) for 30 rows"),
        (2, {"predicted": [7]}, "the label 7"),
        (2, {"probabilities": [np.inf, 0]}, "probabilities hold NaN or infinite"),
        (2, {"probabilities": [0.9, 0.9]}, "do not add up to 1"),
        (3, {}, r"shape \(30, 2\), not \(30, 3\)"),
    ],
)
def test_output_that_cannot_be_scored_is_refused(n_classes, params, told):
    with pytest.raises(PredictionError, match=told):
        run(mixed(n_classes), "fit.own.Broken", params=params)
