"""Estimators as users write them, named in tests by import path."""

import random
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Careless:
    """No base class, no scores, and draws from the global generators."""

    def fit(self, X, y):
        self.labels = np.unique(y)

    def predict(self, X):
        return np.roll(np.random.choice(self.labels, len(X)), random.randrange(9))  # noqa: NPY002


class Favourite(ClassifierMixin, BaseEstimator):
    """Predicts the class that is named, and lists its classes backwards."""

    def __init__(self, label="good"):
        self.label = label

    def fit(self, X, y):
        self.classes_ = np.unique(y)[::-1]
        return self

    def predict(self, X):
        return np.full(len(X), self.label)

    def predict_proba(self, X):
        return np.tile(self.classes_ == self.label, (len(X), 1))


class Broken(BaseEstimator):
    def __init__(self, predicted=(0,), probabilities=(0.5, 0.5)):
        self.predicted = predicted
        self.probabilities = probabilities

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.tile(self.predicted, (len(X), 1))

    def predict_proba(self, X):
        return np.tile(self.probabilities, (len(X), 1))


class Spy(BaseEstimator):
    """A step or a learner that records the first column of all that it is given."""

    fitted: ClassVar[list] = []
    asked: ClassVar[list] = []

    def __init__(self, knob=0):
        self.knob = knob

    def fit(self, X, y):
        self.seen_ = set(X[:, 0])
        self.classes_ = np.unique(y)
        Spy.fitted.append(self.seen_)
        return self

    def transform(self, X):
        return X

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X):
        Spy.asked.append((self.seen_, set(X[:, 0])))
        share = (X[:, 0] % 7 + 1) / 9
        return np.column_stack([share, 1 - share])


class Doubling:
    def fit_resample(self, X, y):
        return np.vstack([X, X[y == 0]]), np.append(y, y[y == 0])
