"""Learners that fit all the splits of a data set in one call.

Each returns numbers, the probability of class 1, or with several classes a column for each.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logit, softmax
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree._criterion import MSE
from sklearn.tree._splitter import BestSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

from foldwise.domain import Floats, Ints

_THRESHOLDS = np.linspace(-1.5, 2.5, 13)
_NEWTON_STEPS = 6
_TREES, _ROUNDS = 10, 20
_ANY_DEPTH = 1_000
_INNER_FOLDS = 3


class Fits(NamedTuple):
    """Prediction i is for `queries[query[i]]`, by the model trained on `trains[split[i]]`."""

    X: Floats
    y: Floats  # with several classes, a column of 0 and 1 for each
    trains: Floats  # splits x rows, the row's weight where it is trained on, else 0
    queries: Floats
    split: Ints
    query: Ints


Learner = Callable[[Fits], Floats]


def centroid(fits: Fits) -> Floats:
    """Linear discriminant analysis with unit covariance: the probability of class 1."""
    ones = np.column_stack([np.ones(len(fits.y)), fits.X])
    sums = [fits.trains @ (ones * (fits.y == label)[:, None]) for label in (0, 1)]
    counts = [total[:, 0] + 0.5 for total in sums]
    low, high = (total[:, 1:] / count[:, None] for total, count in zip(sums, counts, strict=True))
    offset = np.log(counts[1] / counts[0]) - ((high**2).sum(1) - (low**2).sum(1)) / 2
    return expit(_linear(fits, high - low, offset))


def centroids(fits: Fits) -> Floats:
    """The same for several classes."""
    counts = fits.trains @ fits.y + 0.5
    means = np.stack([fits.trains @ (fits.X * one[:, None]) for one in fits.y.T], axis=1)
    means /= counts[:, :, None]
    offsets = np.log(counts) - (means**2).sum(2) / 2
    products = np.einsum("if,icf->ic", fits.queries[fits.query], means[fits.split])
    return softmax(products + offsets[fits.split], axis=1)


def least_squares(fits: Fits, penalty: float = 0.0) -> Floats:
    ones = np.column_stack([np.ones(len(fits.y)), fits.X])
    moments = fits.trains @ (ones * fits.y[:, None])
    weights = _solve(ones, fits.trains, penalty, moments)
    return _linear(fits, weights[:, 1:], weights[:, 0])


def logistic(fits: Fits) -> Floats:
    """Logistic regression with scikit-learn's default penalty, by Newton's method."""
    ones = np.column_stack([np.ones(len(fits.y)), fits.X])
    weights = np.zeros((len(fits.trains), ones.shape[1]))
    for _ in range(_NEWTON_STEPS):
        fitted = expit(weights @ ones.T)
        gradient = (fits.trains * (fits.y - fitted)) @ ones
        gradient[:, 1:] -= weights[:, 1:]
        weights += _solve(ones, fits.trains * fitted * (1 - fitted), 1.0, gradient)
    return expit(_linear(fits, weights[:, 1:], weights[:, 0]))


def neighbours(fits: Fits, k: int = 1) -> Floats:
    distances = cdist(fits.queries, fits.X, "sqeuclidean")
    if k == 1 and len(fits.queries) > len(fits.X):  # many queries and few splits
        nearest = [np.where(train, distances, np.inf).argmin(1) for train in fits.trains]
        return fits.y[np.array(nearest)[fits.split, fits.query]]
    total = np.zeros(len(fits.split))
    found, waiting = np.zeros(len(fits.split), int), np.arange(len(fits.split))
    for next_nearest in distances.argsort(1).T:
        candidate = next_nearest[fits.query[waiting]]
        is_trained = fits.trains[fits.split[waiting], candidate] > 0
        total[waiting[is_trained]] += fits.y[candidate[is_trained]]
        found[waiting] += is_trained
        waiting = waiting[found[waiting] < k]
        if not len(waiting):
            break
    return total / k


def tree(fits: Fits, depth: int = _ANY_DEPTH) -> Floats:
    """scikit-learn's tree. On columns of 0 and 1, squared error ranks cuts as Gini's index does."""
    return _grow(fits, depth)


def forest(fits: Fits) -> Floats:
    """scikit-learn's random forest, with few trees."""

    def fit_and_predict(X: Floats, y: Floats, queries: Floats, seed: int) -> Floats:
        fitted = RandomForestClassifier(_TREES, random_state=seed).fit(X, y)
        return fitted.predict_proba(queries)[:, -1]

    with config_context(assume_finite=True, skip_parameter_validation=True):
        return _split_by_split(fits, fit_and_predict)


def booster(fits: Fits) -> Floats:
    """LightGBM, with few rounds and large steps."""
    import lightgbm

    def fit_and_predict(X: Floats, y: Floats, queries: Floats, seed: int) -> Floats:
        params = {"objective": "binary", "learning_rate": 0.3, "min_data_in_leaf": 5}
        params |= {"num_leaves": 8, "num_threads": 1, "force_col_wise": True, "verbose": -1}
        fitted = lightgbm.train(params, lightgbm.Dataset(X, y), _ROUNDS, keep_training_booster=True)
        return fitted.predict(queries, num_threads=1)

    return _split_by_split(fits, fit_and_predict)


def baseline(fits: Fits) -> Floats:
    return (fits.trains @ fits.y / fits.trains.sum(1))[fits.split]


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


def tuned(fits: Fits, candidates: Sequence[Learner]) -> Floats:
    """In each split, the candidate that is most accurate in an inner cross-validation."""
    inner = _inner_fits(fits)
    is_right = [(one(inner) > 0.5) == fits.y[inner.query] for one in candidates]
    best = np.argmax([np.bincount(inner.split // _INNER_FOLDS, one) for one in is_right], axis=0)
    return np.choose(best[fits.split], [one(fits) for one in candidates])


def thresholded(fits: Fits, learner: Learner) -> Floats:
    """Cut where balanced accuracy is best in an inner cross-validation. The cut is moved to 0.5."""
    inner = _inner_fits(fits)
    chances = np.full(fits.trains.shape, np.inf)
    chances[inner.split // _INNER_FOLDS, inner.query] = learner(inner)
    classes = [fits.trains * (fits.y == label) for label in (0, 1)]
    low, high = (one / np.maximum(one.sum(1, keepdims=True), 1) for one in classes)
    order = chances.argsort(1)
    best = np.take_along_axis(low - high, order, 1).cumsum(1).argmax(1)
    splits = np.arange(len(best))
    cuts = chances[splits, order[splits, best]].clip(1e-9, 1 - 1e-9)
    return expit(logit(learner(fits)) - logit(cuts)[fits.split])


def _split_by_split(fits: Fits, fit_and_predict: Callable[..., Floats]) -> Floats:
    return np.concatenate(
        [
            fit_and_predict(
                fits.X[train], fits.y[train], fits.queries[fits.query[fits.split == n]], n
            )
            for n, train in enumerate(fits.trains > 0)
        ]
    )


def _inner_fits(fits: Fits) -> Fits:
    """Each split's training rows, in random folds of their own."""
    random = np.random.default_rng(int(fits.y @ np.arange(len(fits.y))))
    fold = random.integers(_INNER_FOLDS, size=fits.trains.shape)
    is_tested = fold[:, None] == np.arange(_INNER_FOLDS)[:, None]
    trains = (fits.trains[:, None] * ~is_tested).reshape(-1, len(fits.y))
    split, row = np.divmod(np.flatnonzero(is_tested & (fits.trains[:, None] > 0)), len(fits.y))
    return Fits(fits.X, fits.y, trains, fits.X, split, row)


def _linear(fits: Fits, weights: Floats, offset: Floats) -> Floats:
    products = np.einsum("ij,ij->i", fits.queries.take(fits.query, 0), weights.take(fits.split, 0))
    return products + offset[fits.split]


def _solve(X: Floats, weights: Floats, penalty: float, targets: Floats) -> Floats:
    """Per split, the solution b of (X'WX + penalty) b = target. The first column is unpenalised."""
    n, width = X.shape
    grams = (weights @ (X[:, :, None] * X[:, None, :]).reshape(n, -1)).reshape(-1, width, width)
    grams += np.diag([0.0] + [penalty] * (width - 1))
    return np.linalg.solve(grams, targets[:, :, None])[:, :, 0]


def _grow(fits: Fits, depth: int) -> Floats:
    """What DecisionTreeRegressor.fit does, without the checks that take most of its time."""
    X, y = np.asfortranarray(fits.X, np.float32), fits.y[:, None].copy()
    trains, queries = fits.trains, fits.queries.astype(np.float32)[fits.query]
    random = np.random.RandomState(int(trains.sum()))
    edges, outputs = np.searchsorted(fits.split, np.arange(len(trains) + 1)), []
    for weights, start, end in zip(trains, edges, edges[1:], strict=False):
        grown = Tree(X.shape[1], np.ones(1, np.intp), 1)
        splitter = BestSplitter(MSE(1, len(y)), X.shape[1], 1, 0.0, random, None)
        DepthFirstTreeBuilder(splitter, 2, 1, 0.0, depth, 0.0).build(grown, X, y, weights)
        outputs.append(grown.predict(queries[start:end]))
    return np.concatenate(outputs).ravel()
