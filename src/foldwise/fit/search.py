"""Tuning and `select`: both pick one of several configs by inner resampling."""

import json
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import loguniform, randint, uniform
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GridSearchCV, ParameterGrid, ParameterSampler

from foldwise.config.model import ModelConfig
from foldwise.config.tune import Range, Tune
from foldwise.errors import InputError
from foldwise.fit.cache import SearchCache
from foldwise.fit.catalog import INNER_FOLDS
from foldwise.fit.estimators import new_learner, score_kind_of
from foldwise.fit.fitted import Choice, FittedModel, ScoreKind
from foldwise.fit.inner import InnerScorer, inner_splits
from foldwise.fit.recipe import Recipe, fit_model
from foldwise.fit.suitability import reasons_against, variants
from foldwise.fit.training import FitContext, TrainingSet
from foldwise.steps.wrapper import standing

Candidate = tuple[ModelConfig, list[Choice]]


def fit_best(model: ModelConfig, setting: FitContext, sample: TrainingSet) -> FittedModel:
    """Fit the candidate with the best inner score. The first wins a tie."""
    if model.tune:
        candidates = [_with_values(model, values) for values in _trials(model.tune, setting.seed)]
        folds, metric = model.tune.folds, model.tune.metric
    else:
        candidates = [
            (variant, [("model", "select", name)])
            for name, variant in variants(model).items()
            if not any(reasons_against(variant, setting.classes))
        ]
        folds, metric = model.params.get("folds", INNER_FOLDS), model.params.get("metric")
    best, choices = candidates[0][0], list[Choice]()
    if setting.classes is None or np.ptp(sample.y[sample.rows]) > 0:  # one class leaves no choice
        best, choices = candidates[_best(candidates, setting, sample, folds, metric)]
    fitted = fit_model(best, setting, sample)
    fitted.choices[:0] = choices
    if setting.classes is not None:
        fitted.score_kind = _common_kind(model, setting)
    return fitted


def _best(
    candidates: list[Candidate],
    setting: FitContext,
    sample: TrainingSet,
    folds: int,
    metric: str | None,
) -> int:
    models = [model for model, _ in candidates]
    y, keys = sample.y[sample.rows], None if sample.keys is None else sample.keys[sample.rows]
    splits, scorer = inner_splits(setting, folds, y, keys), InnerScorer.of(metric, setting)
    X = sample.X.take(sample.rows, axis=0)
    recipe = Recipe(models[0], replace(setting, cache=SearchCache(setting.cache)), sample.features)

    def standings(tried: list[ModelConfig], error_score: float | str) -> list[tuple[int, float]]:
        search = GridSearchCV(
            recipe,
            {"model": tried},
            scoring=scorer,
            cv=splits,
            refit=False,
            error_score=error_score,
        )
        with warnings.catch_warnings(), np.errstate(invalid="ignore"):
            warnings.filterwarnings(
                "ignore", "One or more of the test scores are non-finite|Scoring failed"
            )
            warnings.simplefilter("ignore", FitFailedWarning)
            results = search.fit(X, y, keys=keys).cv_results_
        by_fold = [results[f"split{fold}_test_score"] for fold in range(len(splits))]
        return [standing(scores) for scores in np.transpose(by_fold)]

    try:
        found = standings(models, error_score=-np.inf)  # a candidate that fails comes last
    except ValueError:
        found = []
    if not any(defined for defined, _ in found):
        standings(models, error_score="raise")  # a failure's own words say the most
        raise InputError(
            f"{scorer.metric} is undefined in every inner fold, so nothing can be chosen by it. "
            "Use another metric, or fewer inner folds."
        )
    if unscored := [k for k, (defined, _) in enumerate(found) if not defined]:
        try:
            standings([models[unscored[0]]], error_score="raise")
        except Exception as error:
            name = ", ".join(f"{key} = {value}" for _, key, value in candidates[unscored[0]][1])
            warnings.warn(f"The candidate {name} failed, and ranks last: {error}", stacklevel=1)
    return found.index(max(found))


def _trials(tune: Tune, seed: int) -> list[dict[str, Any]]:
    if tune.grid:
        return list(ParameterGrid(tune.grid))
    space = {key: _distribution(values) for key, values in tune.space.items()}
    if (
        all(isinstance(v, list) for v in space.values())
        and len(ParameterGrid(space)) <= tune.trials
    ):
        return list(ParameterGrid(space))
    trials = [
        {key: _as_drawn(value, tune.space[key]) for key, value in drawn.items()}
        for drawn in ParameterSampler(space, tune.trials, random_state=seed)
    ]
    return list({repr(trial): trial for trial in trials}.values())


def _distribution(values: list[Any] | Range) -> Any:
    if isinstance(values, list):
        return values
    if values.log:
        return loguniform(values.low, values.high + values.integer)
    if values.integer:
        return randint(int(values.low), int(values.high) + 1)
    return uniform(values.low, values.high - values.low)


def _as_drawn(value: Any, values: list[Any] | Range) -> Any:
    if isinstance(values, list):
        return value
    return int(min(value, values.high)) if values.integer else float(value)


def _with_values(model: ModelConfig, values: dict[str, Any]) -> Candidate:
    def of(owner: str) -> dict[str, Any]:
        parts = ((key.rpartition("."), value) for key, value in values.items())
        return {name: value for (step, _, name), value in parts if step == owner}

    steps = [{name: params | of(name)} for name, params in model.named_steps]
    update = {"params": model.params | of(""), "steps": steps, "tune": None}
    choices = [("parameter", key, _as_text(value)) for key, value in values.items()]
    return model.model_copy(update=update), choices


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def _common_kind(model: ModelConfig, setting: FitContext) -> ScoreKind | None:
    """The kind of scores that every candidate gives, so that all splits store the same columns."""
    kinds: set[ScoreKind | None]
    if model.calibrate:
        kinds = {"prob"}
    elif model.candidates:
        suited = [
            m for m in variants(model).values() if not any(reasons_against(m, setting.classes))
        ]
        kinds = {_common_kind(variant, setting) for variant in suited}
    else:
        space = model.tune.space if model.tune else {}
        tried = [{k: v} for k, values in space.items() if isinstance(values, list) for v in values]
        models = [_with_values(model, values)[0] for values in tried or [{}]]
        kinds = {score_kind_of(new_learner(each, setting.task, 0)) for each in models}
    if None in kinds:
        return None
    return "score" if "score" in kinds else "prob"
