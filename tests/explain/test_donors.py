"""Which rows lend their values to a shuffled column."""

from dataclasses import replace

import numpy as np
import pytest
from score.builders import evaluation_of, predict

from foldwise.domain import Partition, Rows
from foldwise.explain.donor_variance import DonorVariance
from foldwise.explain.shuffling import donors_of


def by_periods(folds):
    return Partition(np.array(folds), np.array(folds) + 1)


def test_donors_are_other_tested_rows_in_proportion_to_their_weight():
    split, weights = by_periods([-1, 0, 0, 1, 1, 1]), np.array([9, 1, 0, 2, 5, 0.5])
    drawn = np.array([donors_of(split, 0, repeat, weights) for repeat in range(3000)])
    for row in (1, 3, 4, 5):
        others = np.where(np.isin(np.arange(6), [0, row]), 0, weights)
        shares = np.bincount(drawn[:, row], minlength=6) / len(drawn)
        assert shares == pytest.approx(others / others.sum(), abs=0.03)
        assert not shares[others == 0].any()


@pytest.mark.parametrize("by_time", [False, True])
def test_weights_of_one_and_rows_of_weight_zero_change_no_donor(by_time):
    folds = np.arange(30) % 3
    plain = donors_of(by_periods(folds), 0, 0, by_time=by_time)
    weighted = donors_of(by_periods([*folds, 0, 1]), 0, 0, np.repeat([1.0, 0], [30, 2]), by_time)
    assert list(weighted[:30]) == list(plain)


def test_a_period_is_shuffled_within_itself_and_a_lone_row_borrows_from_the_past():
    folds = np.repeat([-1, 0, 1, 2], [5, 10, 1, 10])
    for repeat in range(20):
        donors = donors_of(by_periods(folds), 0, repeat, by_time=True)
        assert sorted(donors[5:15]) == list(range(5, 15))
        assert sorted(donors[16:]) == list(range(16, 26))
        assert donors[15] < 15 and (donors[5:] != np.arange(5, 26)).all()


def test_the_donors_add_the_variance_that_theory_gives():
    # With y = x and no noise, a shuffled row loses (x_i - x_j)². Over many repeats its mean is
    # x_i² + 1, of variance 2, and a row's two parts add up to 4 times that: 6 more.
    n, found = 300, []
    for seed in range(20):
        x = np.random.default_rng(seed).normal(size=n)
        evaluation = evaluation_of(Rows("regression", x), ["mse"], folds=2, repeats=20)
        intact = predict(evaluation)["main"]
        intact = replace(intact, predicted=x[intact.row])
        splits = enumerate(evaluation.partitions["main"])
        donors = np.array([donors_of(split, evaluation.seed, repeat) for repeat, split in splits])
        shuffled = replace(intact, predicted=x[donors[intact.repeat, intact.row]])
        found.append(DonorVariance(evaluation, intact).by_metric(shuffled)["mse"])
    assert np.mean(found) * n == pytest.approx(6, rel=0.2)
