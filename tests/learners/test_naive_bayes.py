import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from foldwise.domain import Feature
from foldwise.learners import NaiveBayes

LEVELS = tuple("abcdef")


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits])
def test_numbers_alone_equal_gaussian_nb(load):
    X, y = load(return_X_y=True)
    expected = GaussianNB().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(NaiveBayes().fit(X, y).predict_proba(X), expected, atol=1e-9)


def test_a_mixed_table_of_many_blocks_is_the_product_of_both_kinds():
    random = np.random.default_rng(0)
    y = random.integers(2, size=20_000)
    numbers = 1e6 + random.normal(y[:, None] / 4, size=(len(y), 10))
    codes = random.binomial(3, 0.4 + y[:, None] / 10, size=(len(y), 10))
    features = [Feature("n")] * 10 + [Feature("c", LEVELS)] * 10  # two levels never occur
    X = np.hstack([numbers, codes])
    product = GaussianNB().fit(numbers, y).predict_proba(numbers)
    product *= CategoricalNB().fit(codes, y).predict_proba(codes) / np.bincount(y)
    expected = product / product.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(NaiveBayes(features).fit(X, y).predict_proba(X), expected, atol=1e-6)


def test_missing_values_and_unseen_levels_are_left_out():
    X = np.array([[1, 0], [3, 0], [np.nan, 1], [4, 1], [8, np.nan]])
    model = NaiveBayes([Feature("n"), Feature("c", LEVELS)]).fit(X, [0, 0, 0, 1, 1])
    np.testing.assert_allclose(model.theta_, [[2], [6]])
    np.testing.assert_allclose(model.var_, [[1], [4]])
    joint = np.array([3 / 5 * (2 + 1) / (3 + 2), 2 / 5 * (0 + 1) / (1 + 2)])
    shares = model.predict_proba(np.array([[np.nan, 0], [np.nan, 5]]))
    np.testing.assert_allclose(shares, [joint / joint.sum(), [3 / 5, 2 / 5]])


@pytest.mark.parametrize(
    ("levels", "widen", "widened"),
    [(LEVELS, None, True), (LEVELS, False, False), (None, None, False), (None, True, True)],
)
def test_a_constant_within_a_class_is_widened(levels, widen, widened):
    X = np.array([[0.1, 0], [0.1, 0], [0.1, 0], [2.1, 0], [4.1, 0]])
    model = NaiveBayes([Feature("n"), Feature("c", levels)], widen_constants=widen)
    model.fit(X, [0, 0, 0, 1, 1])
    np.testing.assert_allclose(model.var_[:, 0], [2**2 / 12 * widened, 1], atol=1e-8)
