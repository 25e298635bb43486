import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from foldwise.learners import ModelTree
from foldwise.learners.leaf_models import fit_leaf_model


@pytest.fixture
def two_lines():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"km": random.uniform(0, 10, 400), "fuel": ["gas", "oil"] * 200})
    return frame, np.where(frame.fuel == "gas", 100 + 2 * frame.km, 5 - 3 * frame.km)


def test_a_plane_is_one_leaf_in_the_columns_units():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
    frame["b"] *= 1000
    assert ModelTree().fit(frame, 3 + 2 * frame.a - 0.004 * frame.b).describe().splitlines() == [
        "always: model 1 (200 rows)",
        "",
        "model 1 = 3",
        "    + 2 * a",
        "    - 0.004 * b",
    ]


def test_two_lines_are_two_leaves(two_lines):
    frame, y = two_lines
    model = ModelTree(smoothing=0).fit(frame, y)
    assert model.n_leaves_ == 2
    np.testing.assert_allclose(model.predict(frame), y, atol=1e-5)


def test_smoothing_blends_a_leaf_with_the_model_above_it(two_lines):
    frame, y = two_lines
    terms = np.column_stack([frame.km, frame.fuel == "gas"])
    root = LinearRegression().fit(terms, y).predict(terms)
    expected = (200 * y + 15 * root) / 215
    np.testing.assert_allclose(ModelTree().fit(frame, y).predict(frame), expected, atol=1e-5)


def test_the_printed_models_give_the_predictions(two_lines):
    model = ModelTree().fit(*two_lines)
    tree, *leaves = model.describe().split("\n\n")
    assert tree == "fuel not in {gas}: model 1 (200 rows)\nfuel in {gas}: model 2 (200 rows)"
    for fuel, leaf in zip(["unheard of", "gas"], leaves, strict=True):
        values = {"km": 4, "[fuel in {gas}]": fuel == "gas"}
        total = float(re.search(r"= (\S+)", leaf)[1]) + sum(
            float(sign + slope) * values[term]
            for sign, slope, term in re.findall(r"([+-]) (\S+) \* (.*)", leaf)
        )
        row = pd.DataFrame({"km": [4], "fuel": [fuel]})
        assert model.predict(row) == pytest.approx([total], rel=1e-4)


def test_a_missing_number_counts_as_the_mean():
    model = ModelTree().fit(pd.DataFrame({"km": [*range(21), None]}), [*range(21), 10])
    assert model.predict(pd.DataFrame({"km": [None]})) == pytest.approx([10])
    assert model.describe().endswith("A missing km counts as 10.")


@pytest.mark.parametrize("seed", range(5))
def test_after_dropping_terms_a_leaf_model_is_still_least_squares(seed):
    random = np.random.default_rng(seed)
    terms = random.normal(size=(8, 60))
    terms[6], terms[7] = 2 * terms[0], 1
    y = terms[0] - terms[1] + 0.3 * random.normal(size=60)
    model = fit_leaf_model(terms, y)
    kept = np.flatnonzero(model.slopes)
    assert 2 <= len(kept) <= 4
    exact = LinearRegression().fit(terms[kept].T, y)
    np.testing.assert_allclose(model.slopes[kept], exact.coef_, atol=1e-5)
    assert model.intercept == pytest.approx(exact.intercept_, abs=1e-5)
    assert model.squared_error == pytest.approx(((exact.predict(terms[kept].T) - y) ** 2).sum())
