"""Naive Bayes over numbers and categories together."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from foldwise.domain import Feature, Floats, Ints
from foldwise.learners.inputs import (
    NativeMixin,
    categorical_mask,
    classification_inputs,
    prediction_inputs,
    row_weights,
)
from foldwise.learners.parameters import require_flag, require_number

_BLOCK_CELLS = 2**16  # rows are taken in blocks that stay in the processor's cache


class NaiveBayes(NativeMixin, ClassifierMixin, BaseEstimator):
    """A normal density per class for each number, and smoothed counts for each category.

    Missing values, and levels that training did not see, are left out of the product.

    Parameters
    ----------
    features : the columns of an encoded matrix; see `foldwise.learners.inputs`.
    alpha : added to the count of each level seen in training, as in `CategoricalNB`.
    var_smoothing : the share of the largest variance that is added to all, as in `GaussianNB`.
    widen_constants : where all of a class's values in a column are equal, give it the variance of
        rounding to the column's mean step, in place of a spike that outvotes all other columns.
        None does so if there are categories, which keeps numbers alone equal to `GaussianNB`.
    """

    def __init__(
        self,
        features: Sequence[Feature] | None = None,
        *,
        alpha: float = 1.0,
        var_smoothing: float = 1e-9,
        widen_constants: bool | None = None,
    ) -> None:
        self.features = features
        self.alpha = alpha
        self.var_smoothing = var_smoothing
        self.widen_constants = widen_constants

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row of weight 2 counts as two rows."""
        require_number("alpha", self.alpha, above=0)
        require_number("var_smoothing", self.var_smoothing, above=0)
        if self.widen_constants is not None:
            require_flag("widen_constants", self.widen_constants)
        X, y = classification_inputs(self, X, y)
        is_category = categorical_mask(self.features_)
        weights = row_weights(sample_weight, len(y))
        if weights is not None:
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        counts = np.bincount(y, weights, len(self.classes_))
        self.class_prior_ = counts / counts.sum()
        widen = bool(is_category.any()) if self.widen_constants is None else self.widen_constants
        self._fit_numbers(X, y, weights, np.flatnonzero(~is_category), widen)
        self._fit_categories(X, y, weights, np.flatnonzero(is_category))
        return self

    def predict(self, X: Any) -> Any:
        best = self._log_joint(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Floats:
        joint = self._log_joint(X)
        joint -= joint.max(axis=1, keepdims=True)
        np.exp(joint, out=joint)
        joint /= joint.sum(axis=1, keepdims=True)
        return joint

    def _fit_numbers(
        self, X: Floats, y: Ints, weights: Floats | None, columns: Ints, widen: bool
    ) -> None:
        per_class = [
            _moments(X, np.flatnonzero(y == label), columns, weights)
            for label in range(len(self.classes_))
        ]
        count, mean, squares = np.stack(per_class, axis=1)
        total, overall_mean, overall_squares = _pool(count, mean, squares)
        overall_variance = overall_squares / _or_one(total)
        variance = squares / _or_one(count)
        # A class with no value in a column takes the density of all rows.
        mean = np.where(count > 0, mean, overall_mean)
        variance = np.where(count > 0, variance, overall_variance)
        # A constant column is the same for all classes, but would swamp the others' digits.
        varies = ~_is_constant(overall_mean, overall_variance)
        if widen:
            spikes = _is_constant(mean, variance) & varies
            for at in np.flatnonzero(spikes.any(axis=0)):
                variance[spikes[:, at], at] = _rounding_variance(X[:, columns[at]])
        variance += self.var_smoothing * overall_variance.max(initial=0)
        self.number_columns_ = columns[varies]
        self.theta_, self.var_ = mean[:, varies], variance[:, varies]

    def _fit_categories(self, X: Floats, y: Ints, weights: Floats | None, columns: Ints) -> None:
        n_classes = len(self.classes_)
        self.category_columns_ = columns
        self.n_levels_ = np.array([len(self.features_[j].levels or ()) for j in columns], np.intp)
        sizes = self.n_levels_ + 1  # each column starts with a slot for "no known level"
        starts = np.cumsum(sizes) - sizes
        counts = np.zeros(sizes.sum() * n_classes)
        for rows in _blocks(len(X), len(columns), cells=max(_BLOCK_CELLS, counts.size)):
            cells = self._slots(X[rows]) * n_classes + y[rows, None]
            each = None if weights is None else np.tile(weights[rows], len(columns))
            counts += np.bincount(cells.ravel(order="F"), each, counts.size)
        table = counts.reshape(-1, n_classes)
        table[starts] = 0
        seen = table.any(axis=1)
        table[seen] += self.alpha
        totals = np.repeat(np.add.reduceat(table, starts), sizes, axis=0)
        table[seen] = np.log(table[seen] / totals[seen])
        self.level_log_prob_ = table.T.copy()

    def _slots(self, block: Floats) -> Ints:
        """Each category value's position in `level_log_prob_`."""
        codes = block[:, self.category_columns_]
        codes[~((codes >= 0) & (codes < self.n_levels_))] = -1
        codes += np.cumsum(self.n_levels_ + 1) - self.n_levels_
        return codes.astype(np.intp)

    def _log_joint(self, X: Any) -> Floats:
        X = prediction_inputs(self, X)
        joint = np.empty((len(X), len(self.classes_)))
        log_variance, precision = np.log(self.var_), 1 / self.var_
        for rows in _blocks(*X.shape):
            numbers, slots = X[rows][:, self.number_columns_], self._slots(X[rows])
            missing = np.isnan(numbers)
            is_complete = not missing.any()
            for label in range(len(self.classes_)):
                deviations = numbers - self.theta_[label]
                spread = log_variance[label].sum()
                if not is_complete:
                    deviations[missing] = 0
                    spread = np.einsum("ij,j->i", ~missing, log_variance[label])
                distance = np.einsum("ij,ij,j->i", deviations, deviations, precision[label])
                levels = self.level_log_prob_[label].take(slots).sum(axis=1)
                joint[rows, label] = levels - (distance + spread) / 2
        with np.errstate(divide="ignore"):  # a class of no weight
            joint += np.log(self.class_prior_)
        return joint


def _blocks(n_rows: int, n_columns: int, cells: int = _BLOCK_CELLS) -> Iterator[slice]:
    step = max(cells // max(n_columns, 1), 64)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def _is_constant(mean: Floats, variance: Floats) -> NDArray[np.bool_]:
    """Summing many equal values leaves a little rounding in their variance."""
    return variance <= (1e-12 * mean) ** 2


def _rounding_variance(column: Floats) -> float:
    values = np.unique(column[~np.isnan(column)])
    return float(np.diff(values).mean() ** 2 / 12)


def _moments(X: Floats, rows: Ints, columns: Ints, weights: Floats | None) -> Floats:
    """Per column: the count of known values, their mean and their sum of squared deviations."""
    if not len(rows):
        return np.zeros((3, len(columns)))
    parts = []
    for block in _blocks(len(rows), X.shape[1]):
        values = X[rows[block]][:, columns]
        missing = np.isnan(values)
        values[missing] = 0
        each = None if weights is None else weights[rows[block], None]
        count = len(values) - missing.sum(axis=0) if each is None else (each * ~missing).sum(axis=0)
        mean = (values if each is None else each * values).sum(axis=0) / _or_one(count)
        values -= mean
        values[missing] = 0
        weighted = values if each is None else each * values
        parts.append((count, mean, np.einsum("ij,ij->j", weighted, values)))
    return np.array(parts[0]) if len(parts) == 1 else _pool(*np.stack(parts, axis=1))


def _or_one(count: Floats) -> Floats:
    return np.where(count > 0, count, 1)


def _pool(count: Floats, mean: Floats, squares: Floats) -> Floats:
    """The moments of several groups of rows together."""
    total = count.sum(axis=0)
    pooled = (count * mean).sum(axis=0) / _or_one(total)
    return np.array([total, pooled, (squares + count * (mean - pooled) ** 2).sum(axis=0)])
