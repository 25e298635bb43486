"""Families of subsets of prediction rows. A metric is computed on a whole family at once."""

from functools import cached_property

import numpy as np

from foldwise.domain import Floats, Ints

_ROWS_AT_A_TIME = 2_000


class Blocks:
    """Disjoint subsets, such as splits or repeats. `of_row` never decreases."""

    def __init__(self, of_row: Ints, count: int) -> None:
        self.of_row = of_row
        self.count = count

    @classmethod
    def whole(cls, n_rows: int) -> "Blocks":
        return cls(np.zeros(n_rows, dtype=np.intp), 1)

    @property
    def parent(self) -> "Blocks":
        """The disjoint subsets of which this family's are variations."""
        return self

    @cached_property
    def edges(self) -> Ints:
        return np.searchsorted(self.of_row, np.arange(self.count + 1))

    @cached_property
    def sizes(self) -> Floats:
        return np.diff(self.edges).astype(np.float64)

    def inherit(self, per_parent: Floats) -> Floats:
        return per_parent

    def sum(self, values: np.ndarray) -> Floats:
        return np.bincount(self.of_row, values, self.count).astype(np.float64, copy=False)

    def tally(self, codes: Ints, n_codes: int) -> Floats:
        return _tally(self.of_row, self.count, codes, n_codes)

    def absolute_deviation(self, values: Floats, centres: Floats) -> Floats:
        return self.sum(np.abs(values - centres[self.of_row]))


class LeaveOut:
    """For each fold, the rest of its repeat: the jackknife's subsets."""

    def __init__(self, folds: Blocks, repeats: Blocks, repeat_of_fold: Ints) -> None:
        self.folds = folds
        self.parent = repeats
        self.repeat_of_fold = repeat_of_fold
        self.sizes = self.inherit(repeats.sizes) - folds.sizes

    def inherit(self, per_parent: Floats) -> Floats:
        return per_parent[self.repeat_of_fold]

    def sum(self, values: np.ndarray) -> Floats:
        return self._rest(self.folds.sum(values))

    def tally(self, codes: Ints, n_codes: int) -> Floats:
        return self._rest(self.folds.tally(codes, n_codes))

    def absolute_deviation(self, values: Floats, centres: Floats) -> Floats:
        in_repeat = np.empty(self.folds.count)
        for repeat in range(self.parent.count):
            ordered = np.sort(values[self.parent.edges[repeat] : self.parent.edges[repeat + 1]])
            running = np.concatenate([[0.0], ordered.cumsum()])
            mine = self.repeat_of_fold == repeat
            below = np.searchsorted(ordered, centres[mine])
            in_repeat[mine] = (
                running[-1] - 2 * running[below] + centres[mine] * (2 * below - len(ordered))
            )
        return in_repeat - self.folds.absolute_deviation(values, centres)

    def _rest(self, per_fold: Floats) -> Floats:
        totals = np.zeros((self.parent.count, *per_fold.shape[1:]))
        np.add.at(totals, self.repeat_of_fold, per_fold)
        return self.inherit(totals) - per_fold


class Resamples:
    """Bootstrap resamples: `weights[b, u]` copies of each row of unit u."""

    def __init__(self, unit_of_row: Ints, weights: Floats) -> None:
        self.unit_of_row = unit_of_row
        self.weights = weights
        self.parent = Blocks.whole(len(unit_of_row))
        self.sizes = self.sum(np.ones(len(unit_of_row)))

    def inherit(self, per_parent: Floats) -> Floats:
        return np.repeat(per_parent, len(self.weights), axis=0)

    def sum(self, values: np.ndarray) -> Floats:
        return self.weights @ np.bincount(self.unit_of_row, values, self.weights.shape[1])

    def tally(self, codes: Ints, n_codes: int) -> Floats:
        return self.weights @ _tally(self.unit_of_row, self.weights.shape[1], codes, n_codes)

    def absolute_deviation(self, values: Floats, centres: Floats) -> Floats:
        # A row beyond all the centres keeps its sign, so such rows can be summed beforehand.
        side = (values >= centres.max()).astype(np.float64) - (values < centres.min())
        total = self.sum(side * values) - centres * self.sum(side)
        near = np.flatnonzero(side == 0)
        for start in range(0, len(near), _ROWS_AT_A_TIME):
            rows = near[start : start + _ROWS_AT_A_TIME]
            distances = np.abs(values[rows] - centres[:, None])
            total += np.einsum("br,br->b", self.weights[:, self.unit_of_row[rows]], distances)
        return total


Subsets = Blocks | LeaveOut | Resamples


def _tally(of_row: Ints, count: int, codes: Ints, n_codes: int) -> Floats:
    cells = of_row.astype(np.intp, copy=False) * n_codes + codes
    return np.bincount(cells, minlength=count * n_codes).reshape(count, n_codes).astype(np.float64)
