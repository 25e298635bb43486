import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.model_selection import TimeSeriesSplit

from foldwise.config.designs import MAIN, Design
from foldwise.config.durations import seconds_in
from foldwise.config.resampling import Resampling
from foldwise.domain import Rows
from foldwise.errors import InputError
from foldwise.split import inner_splits, partition

DAY = 86_400.0


def timed(clock, role="time_values", **roles):
    times = np.unique(clock, return_inverse=True)[1]
    return Rows("regression", 1.0 * times, roles={"times": times, role: clock, **roles})


def split(rows, **options):
    return partition(rows, Resampling(**{"scheme": "temporal"} | options), 0, Design(MAIN, 1), 0)


@pytest.mark.parametrize(
    ("unit", "role", "gap"),
    [(1.0, "time_values", 3), (0.1, "time_values", 0.3), (DAY, "time_seconds", "3d")],
)
def test_the_splits_equal_scikit_learns(unit, role, gap):
    rows = timed(np.arange(60) * unit, role)
    outer = split(rows, folds=5, gap=gap)
    inner = inner_splits(rows, Resampling(scheme="temporal", gap=gap), 5, 0)
    for fold, expected in enumerate(TimeSeriesSplit(5, gap=3).split(rows.y)):
        for found in ((outer.train(fold), outer.test(fold)), inner[fold]):
            assert [part.tolist() for part in found] == [part.tolist() for part in expected]


@pytest.mark.parametrize("seed", range(10))
def test_no_training_row_lies_within_the_gap_and_none_beyond_it_is_lost(seed):
    random = np.random.default_rng(seed)
    groups = random.permutation(200) // 2
    clock = (groups + random.integers(10, size=200)).astype(float)
    rows = timed(clock, **({"groups": groups} if seed % 2 else {}))
    found = split(rows, folds=4, gap=7)
    for fold in range(4):
        start = clock[found.test(fold)].min()
        assert found.train(fold).tolist() == np.flatnonzero(clock < start - 7).tolist()
    training = rows.take(found.train(3))
    for train, test in inner_splits(training, Resampling(scheme="temporal", gap=30), 5, 0):
        times = training.roles["time_values"]
        assert times[train].max() + 30 < times[test].min()


@pytest.mark.parametrize(
    ("role", "options", "cause"),
    [
        ("time_seconds", {"gap": 14}, "needs a unit, such as 14d"),
        ("time_values", {"gap": "14d"}, "plain number"),
        ("time_values", {"gap": 30}, "no rows to train on"),
        ("time_values", {"gap": 1, "scheme": "kfold"}, "needs splits by time"),
    ],
)
def test_a_gap_that_cannot_apply_is_refused(role, options, cause):
    with pytest.raises(InputError, match=cause):
        split(timed(np.arange(60.0), role), **options)


def test_a_gap_that_leaves_no_inner_split_is_refused():
    with pytest.raises(InputError, match="With the gap"):
        inner_splits(timed(np.arange(20.0)), Resampling(scheme="temporal", gap=20), 3, 0)


def test_durations():
    spellings = ("14d", "14 days", "2W", "336h", "20160 min", "1209600s", "2.0 weeks")
    assert {seconds_in(text) for text in spellings} == {14 * DAY}
    assert Resampling(gap="2.5").gap == 2.5
    for wrong in ("3m", "5ms", "1 month", "-2d", -1, "nan", True):
        with pytest.raises(ValidationError, match="gap"):
            Resampling(gap=wrong)
