import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.config.designs import CURVE, FIVE_BY_TWO, HALVES, MAIN, Design
from foldwise.config.resampling import Resampling
from foldwise.domain import Rows
from foldwise.errors import InputError
from foldwise.split import partition

seeds = st.integers(0, 2**32)


def labelled(y, **structure):
    y = np.asarray(y)
    structure = {name: np.asarray(codes) for name, codes in structure.items()}
    return Rows("classification", y, tuple(map(str, range(y.max() + 1))), roles=structure)


def split(rows, kind=MAIN, repeat=0, seed=0, fraction=1.0, **resampling):
    return partition(rows, Resampling(**resampling), seed, Design(kind, 1, 1, fraction), repeat)


def pairs(splits):
    return [(splits.train(fold), splits.test(fold)) for fold in range(splits.n_folds)]


def uneven_groups(rng, n_groups):
    return rng.permutation(np.repeat(np.arange(n_groups), rng.geometric(0.2, n_groups)))


@given(seeds, st.integers(2, 12), st.integers(12, 200))
def test_kfold_balances_classes_and_sizes(seed, folds, n):
    y = np.random.default_rng(seed).choice(4, n, p=[0.6, 0.3, 0.07, 0.03])
    splits = split(labelled(y), seed=seed, folds=folds)
    assert splits.test_fold.dtype == splits.first_train.dtype == np.int32
    counts = np.array([np.bincount(y[test], minlength=4) for _, test in pairs(splits)])
    assert len(counts) == folds and counts.sum() == n
    assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 1
    assert all(sorted([*train, *test]) == list(range(n)) for train, test in pairs(splits))


def test_regression_folds_share_out_each_decile():
    y = np.random.default_rng(0).permutation(200)
    for _, test in pairs(split(Rows("regression", np.exp(y / 10)))):
        assert np.bincount(y[test] // 20).tolist() == [2] * 10


def test_a_much_repeated_target_is_a_stratum_of_its_own():
    y = np.r_[np.zeros(190), np.arange(1, 11)]
    assert all(np.count_nonzero(y[test]) == 1 for _, test in pairs(split(Rows("regression", y))))


def test_unstratified_folds_ignore_the_target():
    a, b = (split(labelled(np.arange(60) % k), stratify=False) for k in (2, 3))
    assert np.array_equal(a.test_fold, b.test_fold)


@pytest.mark.parametrize(
    ("n", "size", "n_test"),
    [(1000, 1 / 3, 334), (150, 1 / 3, 50), (1000, 0.3333, 334), (100, 0.07, 7), (9, 1e-12, 1)],
)
def test_holdout_sizes(n, size, n_test):
    y = np.arange(n) % 3
    [(train, test)] = pairs(split(labelled(y), scheme="holdout", test_size=size))
    assert (len(train), len(test)) == (n - n_test, n_test)
    assert np.abs(np.bincount(y[test], minlength=3) - np.bincount(y) * n_test / n).max() < 1


def test_a_split_follows_seed_and_repeat_alone():
    rows = labelled(np.arange(60) % 2)
    few, many = (partition(rows, Resampling(repeats=r), 2**80, Design(MAIN, r), 1) for r in (2, 9))
    assert np.array_equal(few.test_fold, many.test_fold)
    assert (
        len({split(rows, seed=s, repeat=r).test_fold.tobytes() for s in (0, 1) for r in (0, 1)})
        == 4
    )


def test_splits_stay_as_released():
    """Stored results depend on these draws."""
    y = np.arange(12) % 2
    assert split(labelled(y), folds=3).test_fold.tolist() == [0, 0, 2, 1, 1, 2, 2, 2, 0, 1, 1, 0]
    assert split(labelled(y, groups=np.arange(12) // 2), folds=3).test_fold.tolist() == [
        0,
        0,
        1,
        1,
        2,
        2,
        2,
        2,
        1,
        1,
        0,
        0,
    ]


@given(seeds, st.sampled_from([5, 12, 400]), st.sampled_from(["kfold", "holdout", "loo"]))
def test_groups_never_straddle(seed, n_groups, scheme):
    rng = np.random.default_rng(seed)
    groups = uneven_groups(rng, min(n_groups, 20) if scheme == "loo" else n_groups)
    rows = Rows("regression", rng.normal(size=len(groups)), roles={"groups": groups})
    for kind in (MAIN, HALVES, FIVE_BY_TWO, CURVE):
        for train, test in pairs(
            split(rows, kind, seed=seed, scheme=scheme, folds=5, fraction=0.1)
        ):
            assert len(train) and len(test) and not set(groups[train]) & set(groups[test])
            assert np.isin(groups, groups[train]).sum() == len(train)


@pytest.mark.parametrize("n_groups", [100, 2000])
def test_grouped_folds_are_balanced_stratified_and_vary(n_groups):
    groups = uneven_groups(np.random.default_rng(1), n_groups)
    rows = labelled((groups % 5 == 0).astype(int), groups=groups)
    first, second = (split(rows, folds=5, repeat=repeat) for repeat in (0, 1))
    sizes = np.bincount(first.test_fold)
    assert sizes.max() < 1.1 * sizes.min()
    assert np.ptp(np.bincount(first.test_fold, rows.y) / sizes) < 0.05
    assert len(set(zip(first.test_fold, second.test_fold, strict=True))) > 20
    assert len(split(rows, scheme="holdout").test(0)) / len(groups) == pytest.approx(
        1 / 3, abs=0.02
    )


@given(seeds, st.integers(2, 6), st.booleans())
def test_temporal_trains_on_the_past_only(seed, folds, grouped):
    rng = np.random.default_rng(seed)
    groups = uneven_groups(rng, 30)
    times = groups + rng.integers(0, 3, len(groups))
    rows = Rows(
        "regression",
        rng.normal(size=len(times)),
        roles={"times": times} | ({"groups": groups} if grouped else {}),
    )
    splits = pairs(split(rows, scheme="temporal", folds=folds))
    assert len(splits) == folds
    for train, test in splits:
        assert np.array_equal(train, np.flatnonzero(times < times[test].min()))
        assert len(train) and not (grouped and set(groups[train]) & set(groups[test]))


def test_temporal_blocks_are_equal():
    splits = split(
        Rows("regression", np.arange(40.0), roles={"times": np.arange(40)}),
        scheme="temporal",
        folds=3,
    )
    assert [(len(a), len(b)) for a, b in pairs(splits)] == [(10, 10), (20, 10), (30, 10)]


def test_predefined_folds_are_kept():
    splits = split(
        Rows("regression", np.arange(4.0), roles={"folds": np.array([1, -1, 0, 1])}),
        scheme="predefined",
    )
    assert [(a.tolist(), b.tolist()) for a, b in pairs(splits)] == [
        ([0, 1, 3], [2]),
        ([1, 2], [0, 3]),
    ]


@pytest.mark.parametrize(
    ("options", "n", "folds"),
    [
        ({"folds": 5}, 100, 5),
        ({}, 12, 6),
        ({"scheme": "loo"}, 100, 10),
        ({"scheme": "holdout"}, 100, 3),
    ],
)
def test_halves_are_disjoint_and_resampled_within(options, n, folds):
    rows = labelled(np.arange(n) % 2)
    halves = []
    for repeat in range(4):
        splits = split(rows, HALVES, repeat, **options)
        half = np.flatnonzero(splits.test_fold >= 0)
        assert splits.n_folds == folds and len(half) == n // 2
        assert all(sorted([*train, *test]) == half.tolist() for train, test in pairs(splits))
        halves.append(set(half))
    assert not halves[0] & halves[1] and not halves[2] & halves[3] and halves[0] != halves[2]


def test_a_huge_group_does_not_fill_a_half():
    rows = Rows("regression", np.arange(53.0), roles={"groups": np.r_[np.zeros(50, int), 1, 2, 3]})
    assert {split(rows, HALVES, repeat).n_folds for repeat in range(6)} == {2}


@given(seeds, st.sampled_from(["kfold", "holdout", "temporal", "loo"]))
def test_curves_are_nested_and_keep_every_class(seed, scheme):
    rng = np.random.default_rng(seed)
    rows = labelled(rng.permutation([0] * 60 + [1] * 17 + [2] * 3), times=rng.permutation(80))
    larger = main = pairs(split(rows, seed=seed, scheme=scheme, folds=4))
    for fraction in (0.5, 0.25, 0.001):
        smaller = pairs(split(rows, CURVE, seed=seed, scheme=scheme, folds=4, fraction=fraction))
        for (train, test), (wider, _), (full, main_test) in zip(smaller, larger, main, strict=True):
            assert np.array_equal(test, main_test) and set(train) <= set(wider)
            assert set(rows.y[train]) == set(rows.y[full])
            assert abs(len(train) - fraction * len(full)) <= 7
        larger = smaller


Y = [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (labelled(Y), {}, r"more folds \(10\) than rows \(4\).*--folds"),
        (labelled(Y, groups=[0, 0, 1, 1]), {"folds": 3}, r"than groups \(2\)"),
        (labelled(Y, groups=[0] * 4), {"scheme": "loo"}, "one group"),
        (labelled(Y), {"scheme": "holdout", "test_size": 0.9}, "Lower resampling.test_size"),
        (labelled(Y), {"scheme": "holdout", "test_size": 0.7}, "single class"),
        (labelled(Y), {"scheme": "temporal"}, "--time"),
        (labelled(Y, times=Y), {"scheme": "temporal", "folds": 2}, "3 distinct times"),
        (
            labelled(Y, times=[0, 0, 1, 2], groups=Y),
            {"scheme": "temporal", "folds": 2},
            "remove `group`",
        ),
        (labelled(Y), {"scheme": "predefined"}, "test_path"),
        (labelled(Y, folds=Y), {"folds": 2}, "scheme is kfold"),
        (labelled(Y, folds=[0] * 4), {"scheme": "predefined"}, "no rows to train on"),
        (labelled(Y, folds=[-1] * 4), {"scheme": "predefined"}, "No row is in a test fold"),
        (labelled(Y, folds=[0, 0, 2, 2]), {"scheme": "predefined"}, "Fold 1 has no rows to test"),
        (labelled(Y, folds=[0, 0, 1, 1], groups=Y), {"scheme": "predefined"}, "2 of the 2 groups"),
        (labelled(Y, folds=Y), {"scheme": "predefined"}, "single class"),
        (labelled(Y, groups=Y), {"folds": 2}, "single class"),
        (labelled(Y, groups=[0, 0, 1, 2]), {"kind": HALVES}, "at least 4 groups"),
    ],
)
def test_impossible_splits_are_refused(rows, options, message):
    with pytest.raises(InputError, match=message):
        split(rows, **options)
