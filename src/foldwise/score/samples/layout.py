"""How one design's prediction rows fall into splits, repeats and resamples."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from foldwise.domain import Floats, Ints, Partition, Predictions, Rows
from foldwise.score.samples.sample import Sample, ratio
from foldwise.score.samples.subsets import Blocks, LeaveOut, Resamples, Subsets, times

_RESAMPLES = 1_000
_MOST_SUBSAMPLES = 2_000
_STREAM = 0xB007


class Splits(NamedTuple):
    """One entry per split."""

    repeat: Ints
    fold: Ints
    n_train: Floats
    n_test: Floats


class Layout:
    """One model's predictions as samples for the metrics. Each is made when first needed."""

    def __init__(
        self, rows: Rows, partitions: Sequence[Partition], predictions: Predictions, seed: int
    ) -> None:
        self.rows, self.partitions, self.predictions = rows, partitions, predictions
        self.seed = seed
        repeat, fold = predictions.repeat, predictions.fold
        is_start = np.concatenate([[True], (repeat[1:] != repeat[:-1]) | (fold[1:] != fold[:-1])])
        self.repeat_of_split = repeat[is_start].astype(np.intp)
        self.fold_of_split = fold[is_start].astype(np.intp)
        self.folds = Blocks(is_start.cumsum() - 1, len(self.fold_of_split))
        self.repeats = Blocks(repeat.astype(np.intp), len(partitions))
        self.actual = rows.y[predictions.row].astype(rows.y_dtype, copy=False)
        self.predicted = predictions.predicted.astype(rows.y_dtype, copy=False)
        self.weights = None if rows.weights is None else rows.weights[predictions.row]

    @cached_property
    def splits(self) -> Splits:
        n_train = self.training_sums(np.ones(len(self.rows.y)))
        return Splits(self.repeat_of_split, self.fold_of_split, n_train, self.folds.sizes)

    @cached_property
    def by_split(self) -> Sample:
        return self.sample(self.folds.weighted(self.weights))

    @cached_property
    def by_repeat(self) -> Sample:
        if self.folds.count == self.repeats.count:
            return self.by_split
        return self.sample(self.repeats.weighted(self.weights))

    @property
    def counted(self) -> Ints:
        """The positions of the predictions whose weight is not 0."""
        return np.arange(len(self.actual)) if self.weights is None else np.flatnonzero(self.weights)

    @cached_property
    def has_unequal_weights(self) -> bool:
        return weights_differ(self.rows)

    @cached_property
    def pools(self) -> Blocks:
        """The splits that are scored together: those of a repeat.

        Repeated holdouts of unequally weighted rows make one pool, as some hold far more weight.
        """
        are_holdouts = 1 < self.repeats.count == self.folds.count
        if are_holdouts and self.has_unequal_weights:
            return Blocks.whole(self.folds.count)
        return Blocks(self.repeat_of_split, self.repeats.count)

    @cached_property
    def by_pool(self) -> Sample:
        if self.pools.count == self.repeats.count:
            return self.by_repeat
        return self.sample(Blocks.whole(len(self.actual), self.weights))

    @cached_property
    def without_each_fold(self) -> Sample:
        folds, pools = self.folds.weighted(self.weights), self.by_pool.subsets.parent
        return self.sample(LeaveOut(folds, pools, self.pools.of_row))

    @cached_property
    def has_flat_scores(self) -> bool:
        """Whether they are the same for all rows of a split, as the baseline's are."""
        scores, in_one_split = self.predictions.scores, np.diff(self.folds.of_row) == 0
        if scores is None or not in_one_split.any():
            return False
        return not any(np.diff(column)[in_one_split].any() for column in scores.T)

    @cached_property
    def resampled(self) -> Sample:
        """The bootstrap of rows, or of whole groups. Every model gets the same resamples."""
        unit_of, copies = draw_resamples(
            self.seed, _STREAM, self.n_units, _RESAMPLES, _MOST_SUBSAMPLES
        )
        return self.sample(Resamples(unit_of[self._units], copies, self.weights))

    @cached_property
    def n_units(self) -> int:
        """The number of independent test rows, or of groups."""
        return int(self._units.max()) + 1

    @cached_property
    def _units(self) -> Ints:
        if self.rows.groups is None:
            return np.arange(len(self.actual))
        return np.unique(self.rows.groups[self.predictions.row], return_inverse=True)[1]

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        columns = dict(self.predictions.columns)
        for name, values in self.rows.task_type.training_columns(self).items():
            # A test set may come without its training rows, and then nothing is known of them.
            columns[name] = np.where(self.splits.n_train[self.folds.of_row] > 0, values, np.nan)
        return columns

    def training_sums(self, values: Floats) -> Floats:
        """For each split, the sum of a value per row over its training rows."""
        sums = [
            partition.training_sums(values)[self.fold_of_split[self.repeat_of_split == repeat]]
            for repeat, partition in enumerate(self.partitions)
        ]
        return np.concatenate(sums)

    def sample(self, subsets: Subsets) -> Sample:
        """All the predictions, in subsets that carry `self.weights`."""
        scores = self.predictions.scores
        return Sample(
            subsets,
            self.rows,
            self.predictions.row,
            self.actual,
            self.predicted,
            None if scores is None else scores.astype(np.float64, copy=False),
            self._columns,
        )


def training_mean(layout: Layout) -> dict[str, Floats]:
    """For each prediction, the mean target of its split's training rows."""
    y, weights = layout.rows.y, layout.rows.weights
    origin = float(y[0])  # so that a constant target has exactly its own mean
    sizes = layout.splits.n_train if weights is None else layout.training_sums(weights)
    means = origin + ratio(layout.training_sums(times(y - origin, weights)), sizes)
    return {"train_mean": means[layout.folds.of_row]}


def weights_differ(rows: Rows) -> bool:
    return rows.weights is not None and bool(np.ptp(rows.weights) > 0)


@lru_cache(maxsize=2)
def draw_resamples(
    seed: int, stream: int, n_units: int, n_resamples: int, most_subsamples: int
) -> tuple[Ints, Floats]:
    """Draw a bootstrap: each unit's subsample, and each resample's copies of each subsample.

    The units, which are rows or groups, are merged at random if there are more than the most.
    """
    random = np.random.default_rng([seed, stream])
    count = min(n_units, most_subsamples)
    draws = random.integers(count, size=(n_resamples, count)) * n_resamples
    draws += np.arange(n_resamples)[:, None]
    copies = np.bincount(draws.ravel(), minlength=draws.size).astype(np.float64)
    return random.permutation(n_units) % count, copies.reshape(count, n_resamples).T
