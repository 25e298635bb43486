"""How strongly one variable goes with each of a table's columns."""

from collections.abc import Sequence

import numpy as np
from scipy.special import xlogy

from foldwise.domain import Feature, Floats, Ints
from foldwise.learners.inputs import categorical_mask
from foldwise.steps.discretising import mdl_cuts
from foldwise.steps.encoding import Encoder


class Binned:
    """Columns as levels, with numbers cut by MDL. Each level of each column has one slot.

    A missing value is spread over its column's levels, in proportion to their frequencies.
    """

    def __init__(
        self, X: Floats, y: Ints, features: Sequence[Feature], most_levels: int | None = None
    ) -> None:
        is_category = categorical_mask(features)
        cuts = iter(mdl_cuts(X[:, ~is_category] if is_category.any() else X, y))
        self.codes = np.empty(X.shape[::-1], np.int32)  # 0 is missing, and levels count from 1
        for j, values in enumerate(X.T):
            if is_category[j]:
                self.codes[j] = _level_codes(values, most_levels)
            else:
                self.codes[j] = np.where(np.isnan(values), 0, next(cuts).searchsorted(values) + 1)
        sizes = self.codes.max(axis=1) + 1
        self._starts = np.cumsum(sizes) - sizes
        self._owner = np.repeat(np.arange(len(sizes)), sizes)

    def information_gain(self, codes: Ints) -> Floats:
        """In bits, about a variable that is coded like a row of `self.codes`."""
        own, other, joint = self._entropies(codes)
        return np.maximum(own + other - joint, 0)

    def symmetric_uncertainty(self, codes: Ints) -> Floats:
        own, other, joint = self._entropies(codes)
        return _ratio(2 * np.maximum(own + other - joint, 0), own + other)

    def chi_squared(self, codes: Ints) -> Floats:
        table = self._table(codes)
        expected = self._by_column(table)[:, self._owner] * table.sum(axis=0) / len(codes)
        return self._by_column(_ratio((table - expected) ** 2, expected).sum(axis=0))

    def _entropies(self, codes: Ints) -> tuple[Floats, Floats, Floats]:
        shares = self._table(codes) / len(codes)
        return (
            self._by_column(_bits(shares.sum(axis=0))),
            _bits(self._by_column(shares)).sum(axis=0),
            self._by_column(_bits(shares).sum(axis=0)),
        )

    def _table(self, codes: Ints) -> Floats:
        """Counts of the variable's levels by slots, with the missing ones spread."""
        n_slots = len(self._owner)
        table = np.zeros((codes.max() + 1) * n_slots)
        size = max(1, max(2**20, table.size) // len(self.codes))
        for start in range(0, len(codes), size):
            rows = slice(start, start + size)
            cells = self.codes[:, rows] + self._starts[:, None] + codes[rows] * np.intp(n_slots)
            table += np.bincount(cells.ravel(), minlength=table.size)
        return self._spread(table.reshape(-1, n_slots))

    def _spread(self, table: Floats) -> Floats:
        column_missing = table[:, self._starts][:, self._owner]
        level_counts = table[1:, self._owner == 0].sum(axis=1)
        table[:, self._starts] = 0
        slot_counts, known = table.sum(axis=0), table[1:]
        slot_shares = _ratio(slot_counts, self._by_column(slot_counts)[self._owner])
        cell_shares = _ratio(known, self._by_column(known.sum(axis=0))[self._owner])
        return (
            known
            + column_missing[1:] * slot_shares
            + table[0] * _ratio(level_counts, level_counts.sum())[:, None]
            + column_missing[0] * cell_shares
        )

    def _by_column(self, by_slot: Floats) -> Floats:
        return np.add.reduceat(by_slot, self._starts, axis=-1)


class Correlated:
    """Absolute Pearson correlations. A missing value counts as its column's mean or mode.

    A category has the mean correlation of its levels' indicators, weighted by their frequencies.
    """

    def __init__(self, X: Floats, features: Sequence[Feature]) -> None:
        rows = np.arange(len(X))
        encoder = Encoder(standardize=True).fit_rows(X, rows, features)
        self._owner = encoder.source_columns()
        self._pieces = encoder.transform_rows(X, rows)[:, : len(self._owner)]
        self._is_level = categorical_mask(features)[self._owner]
        self._mean, self._sd = self._pieces.mean(axis=0), self._pieces.std(axis=0)
        self._sd[self._sd < 1e-9] = 0  # what rounding leaves of a constant
        self._weight = np.where(self._is_level, self._mean, 1)
        unit = np.ones(len(self._owner))
        unit[: len(encoder.scale_)] = encoder.scale_
        variance = self._weight * (self._sd * unit) ** 2
        self.spread = np.sqrt(np.bincount(self._owner, variance, len(features)))

    @classmethod
    def of_target(cls, y: Floats | Ints, is_class: bool) -> "Correlated":
        levels = tuple(map(str, range(int(y.max()) + 1))) if is_class else None
        return cls(y.astype(np.float64)[:, None], [Feature("y", levels)])

    def with_column(self, other: "Correlated", column: int = 0) -> Floats:
        own = other._owner == column
        joint = other._pieces[:, own].T @ self._pieces / len(self._pieces)
        covariance = joint - np.outer(other._mean[own], self._mean)
        correlation = _ratio(np.abs(covariance), np.outer(other._sd[own], self._sd))
        both_levels = np.outer(other._is_level[own], self._is_level)
        weight = np.where(both_levels, joint, np.outer(other._weight[own], self._weight))
        by_piece = (weight * correlation).sum(axis=0)
        return np.bincount(self._owner, by_piece, len(self.spread)).astype(np.float64)


def _level_codes(values: Floats, most_levels: int | None) -> Ints:
    codes = np.nan_to_num(values, nan=-1).astype(np.intp) + 1
    if most_levels is None or codes.max() <= most_levels:
        return codes
    rank = np.argsort(np.argsort(-np.bincount(codes)[1:], kind="stable"))
    return np.append(0, np.minimum(rank + 1, most_levels))[codes]  # the rarest share one level


def _bits(shares: Floats) -> Floats:
    return -xlogy(shares, shares) / np.log(2)


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 1e-12)
