import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import load_iris, make_circles
from sklearn.neighbors import KNeighborsClassifier

from foldwise.learners import LVQ

X, Y = load_iris(return_X_y=True)


def test_the_nearest_prototype_decides():
    model = LVQ(3, random_state=0).fit(X, Y)
    assert np.bincount(model.prototype_classes_).tolist() == [3, 3, 3]
    nearest = KNeighborsClassifier(1).fit(model.prototypes_, model.prototype_classes_)
    np.testing.assert_array_equal(model.predict(X + 0.3), nearest.predict(X + 0.3))


def test_the_gradient_is_that_of_the_cost():
    model = LVQ(2, max_iter=1, random_state=0).fit(X, Y)
    at = model.prototypes_.ravel()
    expected = approx_fprime(at, lambda flat: model._cost(flat, X, Y)[0])
    np.testing.assert_allclose(model._cost(at, X, Y)[1], expected, atol=1e-4)


def test_training_beats_the_class_means_it_starts_from():
    means = KNeighborsClassifier(1).fit(
        [X[label == Y].mean(axis=0) for label in range(3)], range(3)
    )
    assert LVQ(1, random_state=0).fit(X, Y).score(X, Y) > means.score(X, Y) + 0.02


def test_learns_a_curved_border():
    points, ring = make_circles(400, noise=0.08, factor=0.5, random_state=0)
    model = LVQ(random_state=0).fit(points[:200], ring[:200])
    assert model.score(points[200:], ring[200:]) > 0.95


@pytest.mark.filterwarnings("error")
def test_identical_rows_of_two_classes_have_no_margin():
    model = LVQ(random_state=0).fit(np.ones((8, 2)), [0, 1] * 4)
    assert model.decision_function(np.ones((1, 2))) == [0]
