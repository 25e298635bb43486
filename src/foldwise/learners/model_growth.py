"""Growing and pruning an M5 tree on complete, ordered columns."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from foldwise.domain import Floats, Ints
from foldwise.learners.columns import column_blocks
from foldwise.learners.leaf_models import LeafModel, expected_error, fit_leaf_model
from foldwise.learners.readable import threshold_between

_SPREAD_WORTH_A_SPLIT = 0.05  # of the whole target's standard deviation
_NOISE = 1e-6

# A column and a threshold. It stands for `value > threshold`, or with -inf for the value itself.
Term = tuple[int, float]


@dataclass
class Node:
    start: int  # a node's rows are a stretch of one shared ordering
    stop: int
    column: int = -1
    threshold: float = np.nan
    children: list[int] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    model: LeafModel = field(init=False)

    @property
    def n_rows(self) -> int:
        return self.stop - self.start


def pruned_nodes(
    columns: Floats, is_category: NDArray[np.bool_], y: Floats, min_leaf: int
) -> list[Node]:
    """The nodes that survive pruning, breadth first, so that siblings are neighbours."""
    nodes, order = _grow(columns, y, min_leaf)
    _prune(nodes, order, columns, is_category, y)
    kept = [nodes[0]]
    for node in kept:
        kept += [nodes[child] for child in node.children]
    return kept


def term_values(columns: Floats, terms: Floats, rows: Ints) -> Floats:
    """A row of values for each (column, threshold) in `terms`."""
    values, thresholds = columns[terms[:, :1].astype(np.intp), rows], terms[:, 1:]
    return np.where(np.isinf(thresholds), values, values > thresholds)


def _grow(columns: Floats, y: Floats, min_leaf: int) -> tuple[list[Node], Ints]:
    order, nodes = np.arange(len(y)), [Node(0, len(y))]
    least_spread = _SPREAD_WORTH_A_SPLIT * y.std()
    for node in nodes:
        if node.n_rows < 2 * min_leaf:
            continue
        rows = order[node.start : node.stop]
        spread = y[rows].std()
        if spread <= least_spread or np.ptp(y[rows]) == 0:
            continue
        test = _best_test(columns, rows, (y[rows] - y[rows].mean()) / spread, min_leaf)
        if test is None:
            continue
        node.column, node.threshold = test
        above = columns[node.column, rows] > node.threshold
        rows[:] = rows[above.argsort(kind="stable")]
        middle = node.stop - int(above.sum())
        node.children = [len(nodes), len(nodes) + 1]
        nodes += [Node(node.start, middle), Node(middle, node.stop)]
    return nodes, order


def _best_test(columns: Floats, rows: Ints, y: Floats, min_leaf: int) -> Term | None:
    """The cut that leaves the least standard deviation in `y`, which is standardised."""
    n_rows = len(rows)
    n_left = np.arange(min_leaf, n_rows - min_leaf + 1)
    last, first = slice(min_leaf - 1, n_rows - min_leaf), slice(min_leaf, n_rows - min_leaf + 1)
    least, best = n_rows * (1 - _NOISE), None
    for block in column_blocks(n_rows, len(columns)):
        values = columns[block].take(rows, axis=1)
        ordered = y[values.argsort(axis=1)]
        values.sort(axis=1)
        sums, squares = ordered.cumsum(axis=1)[:, last] ** 2, (ordered**2).cumsum(axis=1)[:, last]
        # Each side's size times its standard deviation. All of y sums to 0, its squares to n.
        left = np.sqrt(np.abs(n_left * squares - sums))
        remaining = left + np.sqrt(np.abs((n_rows - n_left) * (n_rows - squares) - sums))
        remaining[values[:, last] == values[:, first]] = np.inf
        if (lowest := remaining.min()) < least:
            column, at = divmod(int((remaining <= lowest + _NOISE).argmax()), len(n_left))
            threshold = threshold_between(values[column, last][at], values[column, first][at])
            least, best = lowest - _NOISE, (block.start + column, threshold)
    return best


def _prune(
    nodes: list[Node], order: Ints, columns: Floats, is_category: NDArray[np.bool_], y: Floats
) -> None:
    """Fit each node a model on what is tested below it, and let that replace a worse subtree."""
    squared_error, n_parameters = np.zeros(len(nodes)), np.zeros(len(nodes), dtype=np.intp)
    negligible = 1e-5 * y.std()
    for index, node in reversed(list(enumerate(nodes))):
        rows = order[node.start : node.stop]
        if node.children:
            own = (node.column, node.threshold if is_category[node.column] else -np.inf)
            node.terms = sorted({own}.union(*(nodes[child].terms for child in node.children)))
        terms = np.array(node.terms).reshape(-1, 2)
        node.model = fit_leaf_model(term_values(columns, terms, rows), y[rows])
        fit = node.model.squared_error, node.model.n_parameters
        if node.children:
            below = squared_error[node.children].sum(), n_parameters[node.children].sum() + 1
            as_leaf = expected_error(fit[0], node.n_rows, fit[1])
            if as_leaf <= expected_error(below[0], node.n_rows, below[1]) + negligible:
                node.children = []
            else:
                fit = below
        squared_error[index], n_parameters[index] = fit
