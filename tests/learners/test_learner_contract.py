"""What all of our own learners promise."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import clone, is_classifier
from sklearn.utils.estimator_checks import check_estimator

from foldwise.domain import Feature
from foldwise.errors import InputError
from foldwise.learners import LVQ, ModelTree, NaiveBayes, OneRule, PrunedTree, Ripper

NATIVE = [NaiveBayes(), OneRule(), PrunedTree(), Ripper(random_state=0), ModelTree()]
ALL = [*NATIVE, LVQ(random_state=0)]
FEATURES = (Feature("size"), Feature("colour", ("blue", "green", "red")), Feature("empty"))

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
native = pytest.mark.parametrize("learner", NATIVE, ids=lambda learner: type(learner).__name__)
every = pytest.mark.parametrize("learner", ALL, ids=lambda learner: type(learner).__name__)


def table(n_rows=150):
    random = np.random.default_rng(0)
    X = np.column_stack(
        [random.normal(size=n_rows), random.integers(3, size=n_rows), np.full(n_rows, np.nan)]
    )
    y = np.where(X[:, 1] == 2, 2, X[:, 0] > 0)
    X[random.random(X.shape) < 0.05] = np.nan
    return X, y


def fitted(learner, X, y, features=FEATURES):
    return clone(learner).set_params(features=features).fit(X, y)


def output(model, X):
    if isinstance(model, LVQ):
        return model.decision_function(X)
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)


def assert_usable(model, X):
    values = output(model, X)
    assert np.isfinite(values).all()
    if hasattr(model, "predict_proba"):
        np.testing.assert_allclose(values.sum(axis=1), 1)
        np.testing.assert_array_equal(model.predict(X), model.classes_[values.argmax(axis=1)])
    if hasattr(model, "describe"):
        assert model.describe()


@every
def test_passes_scikit_learns_checks(learner):
    # No check is waived. OneRule declares poor_score, which lifts one bar on training accuracy.
    results = check_estimator(learner, on_skip=None)
    not_passed = {result["check_name"] for result in results if result["status"] != "passed"}
    assert len(results) > 40
    assert not_passed <= {"check_array_api_input"}  # skipped unless SCIPY_ARRAY_API is set


@every
def test_survives_saving_with_only_two_types_trusted(learner):
    X, y = table()
    X = np.nan_to_num(X) if isinstance(learner, LVQ) else X
    model = clone(learner).fit(X, y) if isinstance(learner, LVQ) else fitted(learner, X, y)
    loaded = skops.io.loads(skops.io.dumps(model), trusted=[type(model), Feature])
    np.testing.assert_array_equal(output(loaded, X), output(model, X))
    if hasattr(model, "describe"):
        assert loaded.features_ == FEATURES
        assert loaded.describe() == model.describe()


@native
def test_a_frame_gives_what_its_encoded_matrix_gives(learner):
    X, y = table()
    frame = pd.DataFrame(X, columns=[feature.name for feature in FEATURES])
    frame["colour"] = frame["colour"].map(dict(enumerate(FEATURES[1].levels)))
    labels = np.array(["a", "b", "c"])[y] if is_classifier(learner) else y
    model = clone(learner).fit(frame, pd.Series(labels))
    assert model.features_ == FEATURES
    np.testing.assert_array_equal(output(model, frame), output(fitted(learner, X, y), X))


@native
def test_is_deterministic_and_leaves_its_input_alone(learner):
    X, y = table()
    X.flags.writeable = False
    assert pickle.dumps(fitted(learner, X, y)) == pickle.dumps(fitted(learner, X, y))


@native
def test_all_unseen_codes_are_alike(learner):
    X, y = table()
    features = (FEATURES[0], Feature("colour", ("blue", "green", "red", "white")), FEATURES[2])
    model = fitted(learner, X, y, features)
    new = np.array([[0.5, code, 1.0] for code in (3, -1, 99)])
    assert_usable(model, new)
    np.testing.assert_allclose(output(model, new), output(model, new[[0, 0, 0]]))


@every
@pytest.mark.parametrize("y", [[7], [7, 7], [7] * 20])
def test_a_single_target_value_is_predicted(learner, y):
    X = np.arange(2.0 * len(y)).reshape(-1, 2)
    model = clone(learner).fit(X, y)
    assert_usable(model, X)
    np.testing.assert_array_equal(model.predict(X + 0.5), y)


@native
def test_with_nothing_known_the_prior_decides(learner):
    X, y = np.full((10, 3), np.nan), np.array([0, 1, 1, 1, 1] * 2)
    expected = [[0.2, 0.8]] if is_classifier(learner) else [0.8]
    np.testing.assert_allclose(output(fitted(learner, X, y), np.ones((1, 3))), expected)


@native
def test_a_column_of_names_does_not_hide_the_signal(learner):
    random = np.random.default_rng(0)
    X = np.column_stack([random.integers(3000, size=2000), random.normal(size=2000)])
    y = (X[:, 1] + 0.3 * random.normal(size=2000) > 0).astype(int)
    features = (Feature("name", tuple(map(str, range(3000)))), Feature("x"))
    model = fitted(learner, X[:1000], y[:1000], features)
    assert np.mean((model.predict(X[1000:]) > 0.5) == y[1000:]) > 0.85


@native
@settings(max_examples=60)
@given(data=st.data(), n_rows=st.integers(2, 40))
def test_any_small_table_gives_a_usable_model(learner, data, n_rows):
    numbers = st.sampled_from([np.nan, 0, 0.1, 0.1 + 2**-56, -3, 1e-9, 1e12, 7])
    codes = st.sampled_from([np.nan, -1, 0, 1, 2])
    columns = [arrays(float, n_rows, elements=e, fill=st.nothing()) for e in (numbers, codes)]
    X = np.column_stack([data.draw(columns[kind]) for kind in (0, 1, 0)])
    y = data.draw(arrays(int, n_rows, elements=st.integers(0, 2), fill=st.nothing()))
    assert_usable(fitted(learner, X, y), np.vstack([X, np.ones(3), np.full(3, np.nan)]))


@every
def test_each_bad_parameter_is_named(learner):
    for name in set(learner.get_params()) - {"features", "random_state"}:
        for value in (-1, "many"):
            with pytest.raises(InputError, match=f"`{name}` is {value!r}. Give"):
                clone(learner).set_params(**{name: value}).fit(np.eye(4), [0, 0, 1, 1])
