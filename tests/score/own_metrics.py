"""A user's metrics."""

import numpy as np


def profit(y_true, y_pred, sample_weight=None, gain=1):
    is_flagged = y_pred == "yes"
    return np.average(is_flagged * np.where(y_true == "yes", gain, -1), weights=sample_weight)


def hits(y_true, y_pred):
    return np.mean((y_true == 1) & (y_pred == 1))


def raises(y_true, y_pred):
    raise KeyError("price")


def forgets_to_return(y_true, y_pred):
    np.mean(y_true == y_pred)


def per_row(y_true, y_pred):
    return y_true == y_pred


def needs_twenty_rows(y_true, y_pred):
    if len(y_true) < 20:
        raise ValueError("Too few rows.")
    return 1


def uses_features(estimator, X, y):
    return np.mean(estimator.predict(X[:5]) == y[:5])


def total(y_true, y_pred, sample_weight=1):
    return np.sum((y_true == y_pred) * sample_weight)


def recovered(y_true, y_pred, money, x, due, is_open, region):
    counts = is_open & (due > np.datetime64("2024-01-10")) & (region == "north") | (x > 0)
    return np.mean(money * counts * (y_true == y_pred))
