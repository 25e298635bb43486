"""scikit-learn's scorers as metrics. They score a dummy that gives the stored predictions."""

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils.metaestimators import available_if

from foldwise.config.metrics import MetricConfig
from foldwise.domain import Floats, Ints, Rows
from foldwise.roles import POSITIONS
from foldwise.score.custom.functions import UsersCode, trials
from foldwise.score.names import find_metric, metric_behind
from foldwise.score.properties import Metric, Needs, Scale
from foldwise.score.samples.sample import Sample

SCORER_NAMES = get_scorer_names()


class _NoFeatures:
    """A placeholder for X. A scorer that looks into it fails, and gets no wrong values."""

    def __init__(self, n_rows: int, positions: Ints | None = None) -> None:
        self.n_rows = n_rows
        self.positions = positions  # in the `y` given to `evaluate`, if the rows are from there

    def __len__(self) -> int:
        return self.n_rows


class _StoredRegressor(RegressorMixin, BaseEstimator):
    def __init__(self, predicted: np.ndarray) -> None:
        self.predicted = predicted

    def predict(self, X: _NoFeatures) -> np.ndarray:
        return self.predicted


class _StoredClassifier(ClassifierMixin, BaseEstimator):
    """Returns stored predictions. As in scikit-learn, classes and scores are in sorted order."""

    def __init__(self, labels: np.ndarray, predicted: Ints, scores: Floats | None) -> None:
        self.labels, self.predicted, self.scores = labels, predicted, scores
        self.classes_ = np.sort(labels)
        self.has_probabilities = scores is not None and bool(
            scores.min() >= 0 and np.abs(scores.sum(1) - 1).max() < 1e-4
        )

    def predict(self, X: _NoFeatures) -> np.ndarray:
        return self.labels[self.predicted]

    @available_if(lambda self: self.has_probabilities)
    def predict_proba(self, X: _NoFeatures) -> Floats:
        return self._sorted_scores()

    @available_if(lambda self: self.scores is not None and not self.has_probabilities)
    def decision_function(self, X: _NoFeatures) -> Floats:
        scores = self._sorted_scores()
        return scores[:, 1] if len(self.labels) == 2 else scores

    def _sorted_scores(self) -> Floats:
        assert self.scores is not None
        return self.scores[:, self.labels.argsort()]


class ScorerOfSeries:
    """A scorer that gets its rows of the pandas `y` that was given, with their index."""

    def __init__(self, scorer: Callable[..., Any], y: Any) -> None:
        self.__wrapped__, self.y = scorer, y
        self.__name__ = getattr(scorer, "__name__", None)

    def __call__(self, estimator: Any, X: _NoFeatures, y: np.ndarray, **arrays: Any) -> Any:
        actual = y if X.positions is None else self.y.iloc[X.positions]
        return self.__wrapped__(estimator, X, actual, **arrays)


def keys_returned(scorer: Callable[..., Any], y: Any, labels: np.ndarray | None) -> list[str]:
    """The names of the scores, if the scorer returns a dict of them."""
    actual = np.ravel(y)
    estimator: BaseEstimator = _StoredRegressor(actual)
    if labels is not None:
        codes = labels.searchsorted(actual)
        chances = (np.eye(len(labels))[codes] + 1 / len(labels)) / 2
        estimator = _StoredClassifier(labels, codes, chances)
    # The check before the fits reports a scorer that fails.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        if isinstance(returned := scorer(estimator, _NoFeatures(len(actual)), y), Mapping):
            return list(map(str, returned))
    return []


class UsersScorer(UsersCode):
    """Calls scorer(estimator, X, y[, sample_weight]). Of a dict of scores, `key` picks one."""

    @cached_property
    def function(self) -> Callable[..., Any]:
        if self.entry.is_users_code:
            return super().function
        return get_scorer(self.entry.source)

    def call(self, sample: Sample, rows: Ints, **arrays: np.ndarray) -> Any:
        actual, predicted = sample.actual[rows], sample.predicted[rows]
        if self.labels is None:
            estimator = _StoredRegressor(predicted)
        else:
            scores = None if sample.scores is None else sample.scores[rows]
            estimator, actual = (
                _StoredClassifier(self.labels, predicted, scores),
                self.labels[actual],
            )
        positions = sample.role(POSITIONS, rows) if POSITIONS in sample.rows.roles else None
        # Without routing, make_scorer's scorers take no keyword but `sample_weight`.
        with config_context(
            enable_metadata_routing=True if arrays.keys() - {"sample_weight"} else None
        ):
            returned = self.function(estimator, _NoFeatures(len(rows), positions), actual, **arrays)
        key = self.entry.settings.get("key")
        if key is None and not isinstance(returned, Mapping):
            return returned
        by_key = {str(name): score for name, score in returned.items()}
        if key not in by_key:
            raise LookupError(f"set `key` to one of {', '.join(by_key)}")
        return by_key[key]

    def needs(self, rows: Rows) -> Needs:
        """The least informative predictions with which the scorer gives a value."""
        if not rows.has_classes:
            return "labels"
        trial = trials(rows, "probabilities")[0]
        assert trial.scores is not None
        offers: dict[Needs, Floats | None] = {"labels": None, "scores": trial.scores - 0.75}
        for needs, scores in offers.items():
            if not np.isnan(self.unbounded(replace(trial, scores=scores))[0]):
                self.error = None
                return needs
        self.error = None
        return "probabilities"

    def how_it_is_called(self, needs: str) -> str:
        return (
            "A scorer gets the model's predictions and the actual values, "
            "but neither the features nor the fitted model."
        )


def scorer_metric(entry: MetricConfig, rows: Rows) -> Metric:
    name = entry.source
    known = None if entry.is_users_code else metric_behind(name)
    is_negated = name.startswith("neg_")
    is_same = known is not None and known is find_metric(name.removeprefix("neg_"))
    # Where a share is undefined, scikit-learn gives 0; the metrics that are pooled have such cases.
    if known and is_same and not (known.pooled or entry.columns) and _is_defined_alike(known, rows):
        return _negated(known) if is_negated else known
    scorer = UsersScorer(entry, rows)
    scale = {}
    if known:
        like = _negated(known) if is_negated else known
        scale = {field.name: getattr(like, field.name) for field in fields(Scale)}
        scale |= {"row_test": None, "title": like.title if is_same else None}
        scale |= {"pooled_if_weighted": known.pooled or known.pooled_if_weighted}
        scale |= {"split_weight": known.split_weight}
    return scorer.as_metric(f"scikit-learn's scorer {name}", needs=scorer.needs(rows), **scale)


def _is_defined_alike(metric: Metric, rows: Rows) -> bool:
    """Whether scikit-learn's scorer equals the metric here, whichever class is positive."""
    if metric.needs == "scores":
        return metric.row_test == "delong" and rows.n_classes == 2
    return metric.suits(rows) and metric.why_unsuitable(rows) is None


def _negated(metric: Metric) -> Metric:
    def negated(function: Callable[..., Floats]) -> Callable[[Sample], Floats]:
        return lambda sample: -function(sample)

    def mirrored(bounds: tuple[float, float]) -> tuple[float, float]:
        return 0 - bounds[1], 0 - bounds[0]

    is_mean = metric.row_loss is not None and not metric.is_root
    return replace(
        metric,
        description=f"minus the {metric.description}",
        compute=negated(metric.compute),
        row_loss=negated(metric.row_loss) if metric.row_loss and is_mean else None,
        is_root=False,
        higher_is_better=True,
        range=mirrored(metric.range),
        two_class_range=metric.two_class_range and mirrored(metric.two_class_range),
        title=metric.title and f"negative {metric.title}",
    )
