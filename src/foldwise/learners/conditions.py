"""The conditions that rules are made of, and the search for the best one to add."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldwise.domain import Floats, Ints
from foldwise.learners.columns import column_blocks
from foldwise.learners.readable import threshold_between

Mask = NDArray[np.bool_]

AT_MOST, ABOVE, EQUALS = range(3)
SIGNS = ("<=", ">", "=")
_COMPARISONS = (np.less_equal, np.greater, np.equal)


class Condition(NamedTuple):
    column: int
    operator: int
    value: float

    def holds(self, values: Floats) -> Mask:
        """A missing value meets no condition."""
        return _COMPARISONS[self.operator](values, self.value)


Rule = tuple[Condition, ...]


def covered(rule: Rule, columns: Floats, rows: Ints) -> Ints:
    """Those of `rows` that meet all of the rule's conditions."""
    for condition in rule:
        rows = rows[condition.holds(columns[condition.column][rows])]
    return rows


def without_redundancy(rule: Rule) -> Rule:
    """A later bound on the same side of a column is the tighter, since it was grown within."""
    return tuple({(each.column, each.operator): each for each in rule}.values())


class ConditionSearch:
    """Ranks all values once, so that each search is one sort of small integers."""

    def __init__(self, columns: Floats, is_category: Mask) -> None:
        self.columns = columns
        self._is_category = is_category
        self._missing = columns.shape[1]  # ranks after any value
        self._doubled_ranks = np.empty(columns.shape, dtype=np.int32)
        self._values = []
        for column, ranks in zip(columns, self._doubled_ranks, strict=True):
            values, which = np.unique(column, return_inverse=True)
            ranks[:] = 2 * np.where(np.isnan(column), self._missing, which)
            self._values.append(values[~np.isnan(values)])
        n_values = np.array([len(values) for values in self._values])
        self.n_conditions = int(np.where(is_category, n_values, 2 * n_values).sum())

    def best(self, rows: Ints, positive: Mask, min_covered: int) -> Condition | None:
        """The condition with the highest FOIL gain on these rows, if any gains."""
        best_gain, best = 1e-9, None
        for block in column_blocks(len(rows), len(self.columns)):
            gain, condition = self._best_of(block, rows, positive, min_covered)
            if gain > best_gain:
                best_gain, best = gain, condition
        return best

    def _best_of(
        self, block: slice, rows: Ints, positive: Mask, min_covered: int
    ) -> tuple[float, Condition | None]:
        keys = self._doubled_ranks[block].take(rows, axis=1) + positive  # the class is the low bit
        keys.sort(axis=1)
        ranks, hits = keys >> 1, (keys & 1).cumsum(axis=1)
        # One candidate per run of equal values, found at the run's last row.
        is_last = ranks != self._missing
        is_last[:, :-1] &= ranks[:, :-1] != ranks[:, 1:]
        column, at = np.nonzero(is_last)
        if not len(column):
            return 0, None
        through = np.array([hits[column, at], at + 1])  # positives and rows, up to each value
        n_runs = np.bincount(column)
        n_runs = n_runs[n_runs > 0]
        ends = n_runs.cumsum()
        beyond = through[:, ends - 1].repeat(n_runs, axis=1) - through
        is_category = self._is_category[block][column]
        if is_category.any():
            earlier = np.roll(through, 1, axis=1)
            earlier[:, ends - n_runs] = 0
            through -= earlier * is_category
            beyond *= ~is_category
        positives, size = np.stack([through, beyond], axis=1)
        before = np.log((positive.sum() + 1) / (len(rows) + 1))
        gains = positives * (np.log((positives + 1) / (size + 1)) - before)
        gains[positives < min_covered] = 0
        gains[0, ends - 1] *= is_category[ends - 1]  # no threshold lies past the last value
        side, run = divmod(int(gains.argmax()), len(column))
        if gains[side, run] <= 0:
            return 0, None
        chosen = block.start + int(column[run])
        values = self._values[chosen]
        low = values[ranks[column[run], at[run]]]
        if is_category[run]:
            return gains[side, run], Condition(chosen, EQUALS, float(low))
        high = values[ranks[column[run], at[run] + 1]]
        operator = ABOVE if side else AT_MOST
        return gains[side, run], Condition(chosen, operator, threshold_between(low, high))
