"""Tiny learners that fit all the splits of a data set at once."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from foldwise.domain import Floats, Ints

_THRESHOLDS = np.linspace(-1.5, 2.5, 13)


class Fits(NamedTuple):
    """Prediction i is for `queries[query[i]]`, by the model trained on `trains[split[i]]`."""

    X: Floats
    y: Floats
    trains: Floats  # splits x rows, 1 where the row is trained on
    queries: Floats
    split: Ints
    query: Ints


def centroid(fits: Fits) -> Floats:
    """Linear discriminant analysis with unit covariance: the probability of class 1."""
    ones = np.column_stack([np.ones(len(fits.y)), fits.X])
    sums = [fits.trains @ (ones * (fits.y == label)[:, None]) for label in (0, 1)]
    counts = [total[:, 0] + 0.5 for total in sums]
    low, high = (total[:, 1:] / count[:, None] for total, count in zip(sums, counts, strict=True))
    offset = np.log(counts[1] / counts[0]) - ((high**2).sum(1) - (low**2).sum(1)) / 2
    return expit(_linear(fits, high - low, offset))


def least_squares(fits: Fits) -> Floats:
    ones = np.column_stack([np.ones(len(fits.y)), fits.X])
    n, width = ones.shape
    grams = fits.trains @ (ones[:, :, None] * ones[:, None, :]).reshape(n, -1)
    moments = fits.trains @ (ones * fits.y[:, None])
    weights = np.linalg.solve(grams.reshape(-1, width, width), moments[:, :, None])[:, :, 0]
    return _linear(fits, weights[:, 1:], weights[:, 0])


def nearest_neighbour(fits: Fits) -> Floats:
    distances = (fits.X**2).sum(1) - 2 * fits.queries @ fits.X.T
    if len(fits.queries) > len(fits.X):  # many queries and few splits
        nearest = [np.where(train, distances, np.inf).argmin(1) for train in fits.trains]
        return fits.y[np.array(nearest)[fits.split, fits.query]]
    found, waiting = np.empty(len(fits.split)), np.arange(len(fits.split))
    for neighbours in distances.argsort(1).T:
        candidate = neighbours[fits.query[waiting]]
        found[waiting] = fits.y[candidate]
        waiting = waiting[fits.trains[fits.split[waiting], candidate] == 0]
        if not len(waiting):
            break
    return found


def stump(fits: Fits) -> Floats:
    """The one cut with the least Gini impurity: the share of class 1 on the query's side."""
    above = (fits.X[:, :, None] > _THRESHOLDS).reshape(len(fits.y), -1)
    n_above, ones_above = fits.trains @ above, fits.trains @ (above * fits.y[:, None])
    n = np.array([fits.trains.sum(1, keepdims=True) - n_above, n_above])
    ones = np.array([(fits.trains @ fits.y)[:, None] - ones_above, ones_above])
    shares = ones / np.maximum(n, 1)
    cut = (ones * shares).sum(0).argmax(1)[fits.split]
    column, threshold = np.divmod(cut, len(_THRESHOLDS))
    side = fits.queries[fits.query, column] > _THRESHOLDS[threshold]
    return shares[side.astype(int), fits.split, cut]


def _linear(fits: Fits, weights: Floats, offset: Floats) -> Floats:
    products = np.einsum("ij,ij->i", fits.queries.take(fits.query, 0), weights.take(fits.split, 0))
    return products + offset[fits.split]
