"""The shared variance formulas, on simulations whose true variance is known."""

import numpy as np
import pytest

from foldwise.compare.inference import variances
from foldwise.score.samples.layout import Splits


@pytest.mark.parametrize("true_training", [0.5, 4])
def test_halves_recover_the_variance_of_the_training_rows(true_training):
    random, n_sets = np.random.default_rng(0), 4000
    # A half has twice the variance of the table, from each source.
    held_fixed, training = random.normal(size=(2, n_sets, 10, 2)) * 2**0.5
    refitted = held_fixed + training * true_training**0.5
    estimate, unknown = refitted.mean((1, 2)), np.full(n_sets, np.nan)
    found = variances.from_blocks(estimate, np.ones(n_sets), refitted, held_fixed, unknown)
    assert found.training_rows.mean() == pytest.approx(true_training, rel=0.08)
    assert found.total.mean() == pytest.approx(1 + true_training, rel=0.1)


@pytest.mark.parametrize("k", [5, 10])
def test_repeats_show_what_pairs_of_rows_add(k):
    # A row's score is its value times the mean of the training rows, so only pairs matter.
    random, n_sets, repeats, n = np.random.default_rng(0), 4000, 10, 60
    x = random.normal(size=(n_sets, n))
    scores = np.empty((n_sets, repeats, n))
    for repeat in range(repeats):
        fold = random.permutation(n) % k
        scores[:, repeat] = x * (x @ (fold[:, None] != fold)) / (n - n // k)
    splits = Splits(None, None, np.array([n - n // k]), np.array([n // k]))
    added = variances.training_variance_of_repeats(scores.mean(2), splits)
    test_rows, truth = scores.mean(1).var(1, ddof=1) / n, scores.mean((1, 2)).var()
    assert test_rows.mean() < 0.6 * truth
    assert (test_rows + added).mean() == pytest.approx(truth, rel=0.15)
