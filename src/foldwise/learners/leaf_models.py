"""The small linear models at the nodes of a model tree."""

import math
from typing import NamedTuple

import numpy as np

from foldwise.domain import Floats

_RIDGE = 1e-8  # on the correlation matrix, so that collinear terms can be inverted


class LeafModel(NamedTuple):
    intercept: float
    slopes: Floats  # 0 for a term that was dropped
    squared_error: float

    @property
    def n_parameters(self) -> int:
        return 1 + int(np.count_nonzero(self.slopes))


def expected_error(squared_error: float, n_rows: int, n_parameters: int) -> float:
    """The training RMSE, raised for the parameters that were fitted to get it."""
    if n_rows <= n_parameters:
        return math.inf
    return math.sqrt(squared_error / n_rows) * (n_rows + 2 * n_parameters) / (n_rows - n_parameters)


def fit_leaf_model(terms: Floats, y: Floats) -> LeafModel:
    """Least squares on `terms` (one per row of it), dropping terms while that lowers the error."""
    n_rows, y_mean = len(y), y.mean()
    centred_y = y - y_mean
    total = float(centred_y @ centred_y)
    slopes = np.zeros(len(terms))
    used = np.flatnonzero(terms.min(axis=1) < terms.max(axis=1))
    if not len(used):
        return LeafModel(y_mean, slopes, total)
    means = terms[used].mean(axis=1)
    scaled = terms[used] - means[:, None]
    scales = np.abs(scaled).max(axis=1)
    scaled /= scales[:, None]
    products = scaled @ scaled.T
    products.flat[:: len(used) + 1] *= 1 + _RIDGE
    inverse = np.linalg.inv(products)
    weights = inverse @ (scaled @ centred_y)
    residuals = centred_y - weights @ scaled
    squared_error = float(residuals @ residuals)
    dropped = np.zeros(len(used), dtype=bool)
    for n_terms in range(len(used), 0, -1):
        # Dropping a term updates the fit and its error exactly, with no new solve.
        costs = weights**2 / np.where(dropped, 1, inverse.diagonal())
        costs[dropped] = np.inf
        term = costs.argmin()
        without = squared_error + abs(costs[term])
        now = expected_error(squared_error, n_rows, n_terms + 1)
        if expected_error(without, n_rows, n_terms) > now and without > _RIDGE * total:
            break
        direction = inverse[term] / inverse[term, term]
        weights = weights - direction * weights[term]
        inverse = inverse - direction[:, None] * inverse[term]
        squared_error, dropped[term] = without, True
    weights[dropped] = 0
    slopes[used] = weights / scales
    return LeafModel(y_mean - slopes[used] @ means, slopes, squared_error)
