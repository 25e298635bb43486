"""The conservative Z needs halves that differ as two samples would."""

import numpy as np
import pytest
from score.builders import evaluation_of, random_rows

from foldwise.domain import Rows


def targets_of_halves(rows):
    partitions = evaluation_of(rows, comparison={"test": "conservative_z"}).partitions["halves"]
    return [rows.y[half.test_fold >= 0] for half in partitions]


@pytest.mark.parametrize("n_classes", [0, 2])
def test_the_halves_means_vary_as_those_of_independent_samples(n_classes):
    rows = random_rows(400, n_classes)
    means = np.array([y.mean() for y in targets_of_halves(rows)])
    spread = np.sqrt(np.mean((means[::2] - means[1::2]) ** 2) / 2)
    assert 0.5 < spread / (rows.y.std() / np.sqrt(200)) < 1.5


def test_no_half_loses_a_rare_class():
    rows = Rows("classification", (np.arange(100) < 4).astype(int), ("no", "yes"), 1)
    assert {y.sum() for y in targets_of_halves(rows)} == {2}
