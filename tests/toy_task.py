"""The functions of a toy task, which `test_one_entry_each.py` copies into the package.

Like survival, its target is a duration and an event, and a prediction is a risk by a horizon.
"""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from foldwise.domain import Rows
from foldwise.fit.fitted import Prediction


def code_target(config, table, days, event):
    return _rows(days, event, {"horizon": float(days.median()), "event": config.positive})


def code_new_target(schema, classes, positive, days, event):
    return _rows(days, event, schema.task_settings)


def _rows(days, event, settings):
    roles = {"ended": (event == settings["event"]).to_numpy(bool)}
    return Rows("lifetime", days.to_numpy(float), roles=roles, settings=settings)


def ended_early(rows):
    return rows.roles["ended"] & (rows.y <= rows.settings["horizon"])


def learner_target(model, context, fitted, rows):
    return np.rec.fromarrays([ended_early(rows), rows.y], names="early,days")


def predict(fitted, inputs, n_classes):
    risk = fitted.learner.predict(inputs)
    return Prediction(risk, columns={"risk_score": 10 * risk})


class Prevalence(BaseEstimator):
    def fit(self, X, y):
        self.share_ = y["early"].mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.share_)


class Risk(BaseEstimator):
    def __init__(self, C=1.0):
        self.C = C

    def fit(self, X, y):
        self.model_ = LogisticRegression(C=self.C).fit(X, y["early"])
        return self

    def predict(self, X):
        return self.model_.predict_proba(X)[:, 1]


class Screen(BaseEstimator):
    """A step that needs the whole target."""

    def fit(self, X, y):
        self.best_ = np.abs(np.corrcoef(X.T, y["early"])[-1, :-1]).argmax()
        return self

    def transform(self, X):
        return X[:, [self.best_]]


def training_columns(layout):
    events = layout.training_sums(layout.rows.roles["ended"] * 1.0)
    return {"training_events": events[layout.folds.of_row]}


def row_errors(layout):
    return np.abs(layout.predicted - ended_early(layout.rows)[layout.predictions.row])


def brier(sample):
    return sample.mean(
        (sample.columns["risk_score"] / 10 - ended_early(sample.rows)[sample.row]) ** 2
    )


def training_events(sample):
    return sample.mean(sample.columns["training_events"])
