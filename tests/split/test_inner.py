import pickle

import joblib
import numpy as np
import pytest
import skops.io
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from foldwise.errors import InputError
from foldwise.split import InnerSplitter

X = np.column_stack([np.arange(24.0), np.arange(24) // 6 * 7])


@pytest.mark.parametrize(
    "labels", [["a", "b"], [True, False], [0.5, -1], np.array(["a", 1], object)]
)
def test_any_labels_are_stratified(labels):
    splits = InnerSplitter(4, 0, True, True, "row").split(X, np.repeat(labels, [20, 4]))
    assert [(len(test), (test >= 20).sum()) for _, test in splits] == [(6, 1)] * 4


@pytest.mark.parametrize(("by", "folds"), [("row", 24), ("group", 4), ("time", 3)])
def test_folds_are_lowered_to_what_the_data_allows(by, folds):
    splitter = InnerSplitter(30, 0, True, False, by)
    splits = list(splitter.split(X, X[:, 0]))
    assert len(splits) == splitter.get_n_splits(X) == folds
    for train, test in splits:
        assert by == "row" or not set(X[train, -1]) & set(X[test, -1])
        assert by != "time" or X[train, -1].max() < X[test, -1].min()


@pytest.mark.parametrize("stagger", [0, 2])
def test_groups_stay_whole_while_time_runs_forward(stagger):
    groups = np.arange(24) // 4
    times = np.arange(24) % 4 + stagger * groups
    splitter = InnerSplitter(3, 0, False, False, "group and time")
    splits = list(splitter.split(np.column_stack([groups, times])))
    assert len(splits) == 3
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert not stagger or times[train].max() < times[test].min()


def test_one_group_is_refused():
    with pytest.raises(InputError, match="single group"):
        InnerSplitter(3, 0, True, True, "group").get_n_splits(X[:6])


def test_it_survives_cloning_and_saving_within_a_search():
    splitter = InnerSplitter(3, 5, True, True, "group")
    search = clone(GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2]}, cv=splitter))
    assert search.fit(X, np.arange(24) % 2).n_splits_ == 3
    saved = skops.io.loads(skops.io.dumps(splitter), trusted=[InnerSplitter])
    for copy in (search.cv, saved, pickle.loads(pickle.dumps(splitter))):
        assert copy == splitter and joblib.hash(copy) == joblib.hash(splitter)
