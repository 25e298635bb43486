import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from foldwise.steps import CondensedNeighbors, ReducedNeighbors, WilsonEditing


def blobs(seed, n_rows=60, n_classes=3):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, n_classes, n_rows)
    return rng.normal(size=(n_rows, 2)) + 1.5 * y[:, None], y


def test_wilson_keeps_the_rows_that_leave_one_out_gets_right():
    X, y = blobs(0, n_classes=2)
    right = cross_val_predict(KNeighborsClassifier(3), X, y, cv=LeaveOneOut()) == y
    assert 0 < right.sum() < len(y)
    assert WilsonEditing().fit(X, y).sample_indices_.tolist() == np.flatnonzero(right).tolist()


def test_wilson_keeps_a_row_on_a_tied_vote():
    _, kept = WilsonEditing().fit_resample([[0], [1], [2], [3]], ["z", "z", "a", "b"])
    assert kept.tolist() == ["z", "z"]


@pytest.mark.parametrize("editor", [CondensedNeighbors, ReducedNeighbors])
@settings(max_examples=30)
@given(seed=st.integers(0, 10**6), digits=st.integers(0, 2))
def test_one_neighbour_gets_all_consistent_rows_right(editor, seed, digits):
    X, y = blobs(seed)
    X = X.round(digits)  # tied distances, and twins of different classes
    consistent = np.array([len(set(y[(row == X).all(axis=1)])) == 1 for row in X])
    store = editor(random_state=seed).fit_resample(X, y)
    assert (KNeighborsClassifier(1).fit(*store).predict(X) == y)[consistent].all()


def errs(X, y, store, rows):
    nearest = np.linalg.norm(X[rows][:, None] - X[store], axis=2).argmin(axis=1)
    return (y[store][nearest] != y[rows]).any()


@pytest.mark.parametrize("seed", range(4))
def test_the_stores_are_those_of_the_rules_applied_row_by_row(seed):
    X, y = blobs(seed)
    order = np.random.RandomState(seed).permutation(len(y)).tolist()
    store, size = order[:1], 0
    while size < len(store):
        size = len(store)
        for row in order:
            if errs(X, y, store, [row]):
                store.append(row)
    assert list(CondensedNeighbors(random_state=seed).fit(X, y).sample_indices_) == sorted(store)
    for row in list(store):
        if not errs(X, y, rest := [other for other in store if other != row], order):
            store = rest
    assert list(ReducedNeighbors(random_state=seed).fit(X, y).sample_indices_) == sorted(store)
