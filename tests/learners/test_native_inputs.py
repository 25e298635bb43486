import numpy as np
import pandas as pd
import pytest

from foldwise.domain import Feature
from foldwise.errors import InputError
from foldwise.learners import NaiveBayes
from foldwise.learners.inputs import prediction_inputs

FRAME = pd.DataFrame(
    {
        "town": ["b", "a", None],
        "zip": pd.Categorical([10, 2, 10]),
        "paid": [True, False, True],
        "age": pd.array([1, None, 3], dtype="Int64"),
    }
)


@pytest.fixture
def model():
    return NaiveBayes().fit(FRAME, ["no", "yes", "no"])


def test_a_frames_columns_are_typed(model):
    assert model.features_ == (
        Feature("town", ("a", "b")),
        Feature("zip", ("10", "2")),
        Feature("paid", ("False", "True")),
        Feature("age"),
    )
    expected = [[1, 0, 1, 1], [0, 1, 0, np.nan], [np.nan, 0, 1, 3]]
    np.testing.assert_array_equal(prediction_inputs(model, FRAME), expected)


def test_new_rows_are_matched_by_value_whatever_their_dtype(model):
    new = pd.DataFrame(
        {"town": ["c", "b"], "zip": [2.0, np.nan], "paid": [None, True], "age": [None, pd.NA]}
    )
    expected = [[-1, 1, np.nan, np.nan], [1, np.nan, 1, np.nan]]
    np.testing.assert_array_equal(prediction_inputs(model, new), expected)


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_a_text_column_that_was_empty_in_training_takes_text_later(dtype):
    model = NaiveBayes().fit(pd.DataFrame({"note": [np.nan] * 2}, dtype=dtype), [0, 1])
    assert prediction_inputs(model, pd.DataFrame({"note": ["late"]})) == [[-1]]


def test_reordered_columns_are_refused(model):
    with pytest.raises(ValueError, match="same order"):
        model.predict(FRAME.iloc[:, ::-1])


def test_text_among_numbers_names_its_column(model):
    with pytest.raises(InputError, match="'age' held numbers"):
        model.predict(FRAME.assign(age="old"))


@pytest.mark.parametrize(
    ("features", "X", "y", "message"),
    [
        ([Feature("a")], np.eye(2), [0, 1], "describes 1 columns, but X has 2"),
        (["a", "b"], np.eye(2), [0, 1], "one Feature per column"),
        (None, np.eye(2), ["a", None], "missing values"),
        (None, np.eye(2), [0, 1, 1], "2 rows and y has 3"),
        (None, pd.DataFrame({"day": pd.date_range("2020", periods=2)}), [0, 1], "'day' holds"),
    ],
)
def test_bad_input_is_explained(features, X, y, message):
    with pytest.raises(InputError, match=message):
        NaiveBayes(features).fit(X, y)
