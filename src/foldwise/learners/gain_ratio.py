"""C4.5's choice of a test at one node. Information is in nats, times the weight of the rows."""

import math

import numpy as np
from numpy.typing import NDArray

from foldwise.domain import Floats, Ints
from foldwise.learners.columns import column_blocks
from foldwise.learners.readable import threshold_between

_NOISE = 1e-9
_MOST_ROWS_ASKED_OF_A_SIDE = 25
_MANY_LEVELS = 20


class SplitSearch:
    def __init__(
        self, columns: Floats, is_category: NDArray[np.bool_], n_classes: int, min_leaf: int
    ) -> None:
        self._columns, self._is_category = columns, is_category
        self._n_classes, self._min_leaf = n_classes, min_leaf
        self._numbers, self._categories = np.flatnonzero(~is_category), np.flatnonzero(is_category)
        n_levels = [np.isfinite(np.unique(columns[column])).sum() for column in self._categories]
        self._has_many_levels = np.array(n_levels) > _MANY_LEVELS

    def best(self, rows: Ints, y: Ints, weight: Floats) -> tuple[int, float] | None:
        """The column and threshold (NaN for a category) with the best gain ratio, if any gains.

        `y` and `weight` belong to `rows`. Only tests of at least average gain compete, since a
        lopsided test can have a high ratio with next to no gain.
        """
        columns, node = self._columns, (y, weight, self._n_classes, self._min_leaf)
        gain, split_information = np.zeros((2, len(columns)))
        around = np.full((len(columns), 2), np.nan)
        for block in column_blocks(len(rows), len(self._numbers)):
            chosen = self._numbers[block]
            gain[chosen], split_information[chosen], around[chosen] = _cut_numbers(
                columns[chosen[:, None], rows], *node
            )
        for block in column_blocks(len(rows), len(self._categories)):
            chosen = self._categories[block]
            gain[chosen], split_information[chosen] = _split_categories(
                columns[chosen[:, None], rows], self._has_many_levels[block], *node
            )
        noise = _NOISE * weight.sum()
        if gain.max() <= noise:
            return None
        average = gain[gain > -np.inf].mean()
        rivals = np.flatnonzero((gain > noise) & (gain >= average - noise))
        column = int(rivals[_first_best(gain[rivals] / split_information[rivals], _NOISE)])
        return column, math.nan if self._is_category[column] else threshold_between(*around[column])


def _cut_numbers(
    values: Floats, y: Ints, weight: Floats, n_classes: int, min_leaf: int
) -> tuple[Floats, Floats, Floats]:
    """Per column: the best cut's gain (-inf for none), its split information and its two values."""
    each = np.arange(len(values))
    order = values.argsort(axis=1)
    values = values[each[:, None], order]
    weights = np.where(np.isnan(values), 0, weight[order])
    through = weights.cumsum(axis=1)
    known = through[:, -1:]
    left, right = through[:, :-1], known - through[:, :-1]
    unsplit = _x_log_x(known) - _x_log_x(left) - _x_log_x(right)
    gains = unsplit + _class_changes(y.astype(np.uint16)[order], weights).cumsum(axis=1)[:, :-1]

    least = np.maximum(np.minimum(0.1 * known / n_classes, _MOST_ROWS_ASKED_OF_A_SIDE), min_leaf)
    allowed = (values[:, :-1] < values[:, 1:]) & (np.minimum(left, right) >= least - _NOISE)
    gains[~allowed] = -np.inf
    total = weight.sum()
    at = _first_best(gains, _NOISE * total)
    # Naming one of many cuts costs information too (Quinlan, 1996).
    gain = gains[each, at] - np.log(np.maximum(allowed.sum(axis=1), 1))
    gain[gain <= 0] = -np.inf
    sizes = np.array([left[each, at], right[each, at], total - known[:, 0]])
    around = np.column_stack([values[each, at], values[each, at + 1]])
    return gain, _x_log_x(total) - _x_log_x(sizes).sum(axis=0), around


def _class_changes(labels: Ints, weights: Floats) -> Floats:
    """How the sum of n log n over classes and sides changes as each row crosses to the left.

    Only the row's own class changes, so the cost does not grow with the number of classes.
    """
    each = np.arange(len(labels))[:, None]
    by_class = labels.argsort(axis=1, kind="stable")
    sizes = np.bincount(labels[0])
    sizes = sizes[sizes > 0]
    ends = sizes.cumsum()
    own = weights[each, by_class]
    running = own.cumsum(axis=1)
    left = running - (running - own)[:, ends - sizes].repeat(sizes, axis=1)
    right = running[:, ends - 1].repeat(sizes, axis=1) - running
    changes = np.empty_like(weights)
    changes[each, by_class] = (
        _x_log_x(left) - _x_log_x(left - own) + _x_log_x(right) - _x_log_x(right + own)
    )
    return changes


def _split_categories(
    codes: Floats,
    has_many_levels: NDArray[np.bool_],
    y: Ints,
    weight: Floats,
    n_classes: int,
    min_leaf: int,
) -> tuple[Floats, Floats]:
    """Per column: the gain of a branch per level (-inf if not allowed), and its information."""
    n_columns = len(codes)
    slots = (np.fmax(codes, -1).astype(np.intp) + 1) * n_columns + np.arange(n_columns)[:, None]
    # Only the levels that are present, as a small node sees few of a large category.
    present, which = np.unique(slots, return_inverse=True)
    cells = (which * n_classes + y).ravel()
    table = np.bincount(cells, np.tile(weight, n_columns), len(present) * n_classes)
    table = table.reshape(-1, n_classes)
    column = present % n_columns

    def per_column(amounts: NDArray) -> NDArray:
        return np.bincount(column, amounts, n_columns)

    split_information = _x_log_x(weight.sum()) - per_column(_x_log_x(table.sum(axis=1)))
    table[present < n_columns] = 0  # the missing values
    known = np.zeros((n_columns, n_classes))
    np.add.at(known, column, table)
    gain = _information(known) - per_column(_information(table))
    # Many levels gain by chance alone. Such a test would win, be pruned, and leave nothing below,
    # so it pays a nat for each class share that it fits, as in Akaike's criterion.
    fitted = (per_column(present >= n_columns) - 1) * (np.count_nonzero(known, axis=1) - 1)
    gain -= has_many_levels * fitted
    gain[has_many_levels & (gain <= 0)] = -np.inf
    gain[per_column(table.sum(axis=1) >= min_leaf - _NOISE) < 2] = -np.inf
    return gain, split_information


def _information(counts: NDArray) -> Floats:
    return _x_log_x(counts.sum(axis=1)) - _x_log_x(counts).sum(axis=1)


def _x_log_x(x: Floats | np.float64) -> Floats:
    return x * np.log(np.maximum(x, 1e-300))


def _first_best(scores: Floats, noise: float) -> Ints:
    """Rounding must not decide between equals."""
    return (scores >= scores.max(axis=-1, keepdims=True) - noise).argmax(axis=-1)
