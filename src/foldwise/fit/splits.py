"""Fitting a model on one split, or on all rows."""

import hashlib
from dataclasses import dataclass
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.domain import Feature, Floats, Ints, Rows
from foldwise.fit.cache import StepCache
from foldwise.fit.estimators import is_builtin
from foldwise.fit.fitted import Choice, FittedModel, ScoreKind, predict_with
from foldwise.fit.recipe import Recipe, fit_model
from foldwise.fit.training import FitContext, TrainingSet
from foldwise.split.inner import SplitBy

_FINAL = -1  # the repeat and fold of the fit on all rows


@dataclass(frozen=True)
class Problem:
    """A dataset as the fit stage sees it. `X` is never written to."""

    X: Floats
    features: tuple[Feature, ...]
    rows: Rows
    resampling: Resampling
    seed: int


@dataclass(frozen=True)
class SplitFit:
    """A model's predictions for a split's test rows."""

    predicted: NDArray  # coded like Rows.y
    scores: Floats | None  # a column for each of the dataset's classes
    score_kind: ScoreKind | None
    fit_seconds: float
    predict_seconds: float
    choices: list[Choice]


def split_seed(seed: int, repeat: int, fold: int) -> int:
    """The `random_state` of everything that is fitted in a split."""
    digest = hashlib.sha256(f"{seed} {repeat} {fold}".encode()).digest()
    return int.from_bytes(digest[:4]) >> 1  # some libraries take only a signed 32-bit seed


def build_model(model: ModelConfig, problem: Problem, random_state: int) -> Recipe:
    """The model as an unfitted estimator on rows of `problem.X`."""
    return Recipe(model, _setting(problem, random_state), tuple(problem.features))


def fit_split(
    model: ModelConfig,
    problem: Problem,
    train: Ints,
    test: Ints,
    repeat: int,
    fold: int,
    cache: StepCache | None = None,
) -> SplitFit:
    if problem.resampling.scheme == "loo" and model.learner == "baseline" and is_builtin(model):
        # Leaving a row out tips balanced classes against it, every time.
        train = np.arange(len(problem.X))
    setting = _setting(problem, split_seed(problem.seed, repeat, fold), cache)
    spared = cache.spared_seconds if cache else 0.0
    started = perf_counter()
    fitted = fit_model(model, setting, _sample(problem, setting, train))
    fit_ended = perf_counter()
    prediction = predict_with(fitted, np.asarray(problem.X).take(test, axis=0), setting.n_classes)
    # A shared step counts in full for each model, so that the models' times can be compared.
    fit_seconds = fit_ended - started + (cache.spared_seconds - spared if cache else 0.0)
    return SplitFit(*prediction, fit_seconds, perf_counter() - fit_ended, fitted.choices)


def fit_final(model: ModelConfig, problem: Problem) -> FittedModel:
    """The model fitted on all rows, with nothing in it but what predicting needs."""
    setting = _setting(problem, split_seed(problem.seed, _FINAL, _FINAL))
    return fit_model(model, setting, _sample(problem, setting, np.arange(len(problem.X))))


def _setting(problem: Problem, seed: int, cache: StepCache | None = None) -> FitContext:
    rows, resampling = problem.rows, problem.resampling
    split_by: SplitBy = "row" if rows.groups is None else "group"
    if rows.times is not None and (rows.groups is None or resampling.scheme == "temporal"):
        split_by = "time" if rows.groups is None else "group and time"
    return FitContext(rows.classes, rows.positive, split_by, resampling.stratify, seed, cache)


def _sample(problem: Problem, setting: FitContext, train: Ints) -> TrainingSet:
    groups, times = problem.rows.groups, problem.rows.times
    keys = times if setting.split_by == "time" else groups
    if setting.split_by == "group and time" and groups is not None and times is not None:
        keys = np.column_stack([groups, times])
    X, y = np.asarray(problem.X), np.asarray(problem.rows.y)
    return TrainingSet(X, y, keys, tuple(problem.features), np.asarray(train))
