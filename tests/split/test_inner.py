import numpy as np
import pytest

from foldwise.config.resampling import Resampling
from foldwise.domain import Rows
from foldwise.errors import InputError
from foldwise.split import inner_splits

CODES = np.arange(24) // 6 * 7  # as in a training set, some codes are absent


def splits_of(folds, n_rows=24, **roles):
    resampling = Resampling(scheme="temporal" if "times" in roles else "kfold")
    rows = Rows("regression", np.arange(24.0), roles=roles).take(np.arange(n_rows))
    return inner_splits(rows, resampling, folds, 0)


def test_classes_are_stratified_though_one_is_absent():
    rows = Rows("classification", np.repeat([0, 2], [20, 4]), ("a", "b", "c"))
    splits = inner_splits(rows, Resampling(), 4, 0)
    assert [(len(test), (test >= 20).sum()) for _, test in splits] == [(6, 1)] * 4


@pytest.mark.parametrize(("role", "folds"), [("other", 24), ("groups", 4), ("times", 3)])
def test_folds_are_lowered_to_what_the_data_allows(role, folds):
    splits = splits_of(30, **{role: CODES})
    assert len(splits) == folds
    for train, test in splits:
        assert role == "other" or not set(CODES[train]) & set(CODES[test])
        assert role != "times" or CODES[train].max() < CODES[test].min()


@pytest.mark.parametrize("stagger", [0, 2])
def test_groups_stay_whole_while_time_runs_forward(stagger):
    groups = np.arange(24) // 4
    times = np.arange(24) % 4 + stagger * groups
    splits = splits_of(3, groups=groups, times=times)
    assert len(splits) == 3
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert not stagger or times[train].max() < times[test].min()


def test_one_group_is_refused():
    with pytest.raises(InputError, match="single group"):
        splits_of(3, n_rows=6, groups=CODES)


def test_time_runs_forward_under_any_scheme_unless_groups_decide():
    rows = Rows("regression", np.arange(24.0), roles={"times": CODES})
    assert all(train.max() < test.min() for train, test in inner_splits(rows, Resampling(), 3, 0))
