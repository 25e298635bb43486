"""From the user's columns to the complete numbers that most learners need."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from foldwise.domain import Feature, Floats, Ints
from foldwise.learners.inputs import (
    NativeMixin,
    categorical_mask,
    prediction_inputs,
    row_weights,
    training_matrix,
)

MOST_LEVELS = 100  # one-hot columns per category
MOST_ONE_HOT_CELLS = 2**28  # 2 GiB
_BLOCK_CELLS = 2**16


class Encoder(NativeMixin, TransformerMixin, BaseEstimator):
    """Numbers first, with the mean for missing; then one-hot categories, with the mode for missing.

    The result is that of a `ColumnTransformer` over `SimpleImputer`, `StandardScaler` and
    `OneHotEncoder(handle_unknown="ignore")`, except that only a category's 100 most frequent
    levels get a column, and fewer where the one-hot part would pass 2 GiB.

    Parameters
    ----------
    features : the columns of an encoded matrix; see `foldwise.learners.inputs`.
    standardize : scale the numbers to mean 0 and variance 1.
    keep_missing : leave missing numbers as NaN, for an imputer that follows.
    """

    def __init__(
        self,
        features: Sequence[Feature] | None = None,
        *,
        standardize: bool = False,
        keep_missing: bool = False,
    ) -> None:
        self.features = features
        self.standardize = standardize
        self.keep_missing = keep_missing

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        X = training_matrix(self, X)
        weights = row_weights(sample_weight, len(X))
        return self.fit_rows(X, np.arange(len(X)), self.features_, weights)

    def transform(self, X: Any) -> Floats:
        X = prediction_inputs(self, X)
        return self.transform_rows(X, np.arange(len(X)))

    def fit_rows(
        self, X: Floats, rows: Ints, features: Sequence[Feature], weights: Floats | None = None
    ) -> Self:
        """Learn from some rows of a trusted matrix, without copying them all at once."""
        self.features_, self.n_features_in_ = tuple(features), len(features)
        is_category = categorical_mask(features)
        self._fit_numbers(X, rows, np.flatnonzero(~is_category), weights)
        self._fit_categories(X, rows, np.flatnonzero(is_category), weights)
        return self

    def transform_rows(self, X: Floats, rows: Ints) -> Floats:
        n_numbers = len(self.numbers_)
        # A table with nothing in it becomes one constant column, which learners accept.
        encoded = np.zeros((len(rows), max(1, n_numbers + len(self.hot_slots_))))
        for part, block in _blocks(X, rows):
            encoded[part, :n_numbers] = self._numbers(block)
            if len(self.hot_slots_):
                columns = self.column_of_slot_[self._slots(block)]
                cells = columns + (np.arange(len(block)) * encoded.shape[1])[:, None]
                encoded[part].reshape(-1)[cells[columns >= 0]] = 1
        return encoded

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        names = [self.features_[column].name for column in self.numbers_]
        names += [f"{name}={level}" for name, level in self.hot_levels()]
        return np.array(names or ["constant"], dtype=object)

    def source_columns(self) -> Ints:
        """The input column behind each output column."""
        return np.concatenate([self.numbers_, self.categories_[self._hot_owners()]])

    def hot_levels(self) -> list[tuple[str, str]]:
        """The column name and the level behind each one-hot column."""
        owners = self._hot_owners()
        codes = self.hot_slots_ - self.starts_[owners]
        features = [self.features_[column] for column in self.categories_[owners]]
        return [(f.name, (f.levels or ())[code]) for f, code in zip(features, codes, strict=True)]

    def _numbers(self, block: Floats) -> Floats:
        numbers = block.take(self.numbers_, axis=1)
        if not self.keep_missing:
            np.copyto(numbers, self.mean_, where=np.isnan(numbers))
        if self.standardize:
            numbers -= self.mean_
            numbers /= self.scale_
        return numbers

    def _most_levels(self, ranks: Ints, n_rows: int) -> int:
        width_up_to_rank = np.bincount(ranks)[:MOST_LEVELS].cumsum()
        return max(1, int(np.count_nonzero(width_up_to_rank * n_rows <= MOST_ONE_HOT_CELLS)))

    def _hot_owners(self) -> Ints:
        return np.searchsorted(self.starts_, self.hot_slots_, side="right") - 1

    def _fit_numbers(self, X: Floats, rows: Ints, columns: Ints, weights: Floats | None) -> None:
        total, count = np.zeros((2, len(columns)))

        def summed(values: NDArray, part: slice) -> NDArray:
            return values.sum(axis=0) if weights is None else weights[part] @ values

        for part, block in _blocks(X, rows):
            numbers = block.take(columns, axis=1)
            missing = np.isnan(numbers)
            is_complete = not missing.any()
            if not is_complete:
                numbers[missing] = 0
            count += summed(np.ones(len(block)) if is_complete else ~missing, part)
            total += summed(numbers, part)
        self.numbers_ = columns[count > 0]
        self.mean_ = total[count > 0] / count[count > 0]
        self.scale_ = np.ones(len(self.numbers_))
        if self.standardize:
            variance = np.zeros(len(self.numbers_))
            for part, block in _blocks(X, rows):
                squares = (block.take(self.numbers_, axis=1) - self.mean_) ** 2
                variance += summed(np.fmax(squares, 0), part)  # a missing value sits at the mean
            variance /= len(rows) if weights is None else weights.sum()
            varies = variance > (len(rows) * self.mean_ * np.finfo(float).eps) ** 2
            np.sqrt(variance, out=self.scale_, where=varies)

    def _fit_categories(self, X: Floats, rows: Ints, columns: Ints, weights: Floats | None) -> None:
        """Each column has a run of slots: one for unknown, one per level, one for missing."""
        self.categories_ = columns
        self.n_levels_ = np.array([len(self.features_[j].levels or ()) for j in columns], np.intp)
        ends = np.cumsum(self.n_levels_ + 2)
        self.starts_ = ends - self.n_levels_ - 1  # the slot of code 0
        counts = np.zeros(ends[-1] if len(ends) else 0)
        self.column_of_slot_ = np.full(len(counts), -1)
        self.hot_slots_ = np.zeros(0, np.intp)
        if not len(columns):
            return
        for part, block in _blocks(X, rows):
            each = None if weights is None else weights[part].repeat(len(columns))
            counts += np.bincount(self._slots(block).ravel(), each, len(counts))
        counts[self.starts_ - 1] = counts[ends - 1] = 0
        owner = np.repeat(np.arange(len(columns)), self.n_levels_ + 2)
        by_frequency = np.lexsort((-counts, owner))
        rank = np.empty_like(by_frequency)
        rank[by_frequency] = np.arange(len(counts)) - (self.starts_ - 1)[owner]
        most = self._most_levels(rank[counts > 0], len(rows))
        self.hot_slots_ = np.flatnonzero((counts > 0) & (rank < most))
        self.column_of_slot_[self.hot_slots_] = len(self.numbers_) + np.arange(len(self.hot_slots_))
        self.column_of_slot_[ends - 1] = self.column_of_slot_[by_frequency[self.starts_ - 1]]

    def _slots(self, block: Floats) -> Ints:
        codes = np.fmin(block.take(self.categories_, axis=1), self.n_levels_)  # NaN becomes L
        return codes.astype(np.intp) + self.starts_


class SparseEncoder(Encoder):
    """The same as a sparse matrix, in which every level that training had gets a column."""

    def transform_rows(self, X: Floats, rows: Ints) -> Any:
        width, blocks = max(1, len(self.numbers_) + len(self.hot_slots_)), []
        for _, block in _blocks(X, rows):
            numbers = sparse.csr_matrix(self._numbers(block))
            numbers.resize(len(block), width)
            columns = self.column_of_slot_[self._slots(block)]
            cells = np.nonzero(columns >= 0)[0], columns[columns >= 0]
            blocks.append(
                numbers + sparse.csr_matrix((np.ones(len(cells[0])), cells), numbers.shape)
            )
        return sparse.vstack(blocks, format="csr")

    def _most_levels(self, ranks: Ints, n_rows: int) -> int:
        return len(ranks)


def _blocks(X: Floats, rows: Ints) -> Iterator[tuple[slice, Floats]]:
    size = max(64, _BLOCK_CELLS // X.shape[1])
    for start in range(0, len(rows), size):
        part = slice(start, start + size)
        yield part, X[rows[part]]
