"""Fitting a saved model again, from the files beside it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import sklearn
from threadpoolctl import threadpool_limits

from foldwise import learners, steps
from foldwise.config import metrics as metric_specs
from foldwise.config.model import ModelConfig
from foldwise.config.resolve import with_pickles
from foldwise.finalize.card import Card
from foldwise.finalize.storage import (
    GIVEN_DATA,
    TRAINING_DATA,
    Trusted,
    checked_for_refit,
    load_training_data,
    refuse_untrusted,
)
from foldwise.fit import LEARNERS, STEPS, TRUSTED_TYPES, Problem, check_model, fit_final
from foldwise.given import Given
from foldwise.plan.user_code import session
from foldwise.read import Schema
from foldwise.score import available_metrics, metrics_for


def settings_beside(path: Path, card: Card) -> ModelConfig:
    return with_pickles(card.settings, lambda name: str(path.with_name(Path(name).name)))


def metrics_beside(path: Path, card: Card, trusted: Trusted) -> list[Any]:
    """The run's metrics. Those of the user's own are code, which must be trusted."""
    specs = metric_specs.with_paths(card.metrics, lambda name: str(path.with_name(Path(name).name)))
    pickled = {"pickle"} if metric_specs.pickles(specs) else set()
    refuse_untrusted(path, {*metric_specs.import_paths(specs), *pickled}, trusted)
    return specs


def refit(path: Path, card: Card, trusted: Trusted) -> Any:
    settings = settings_beside(path, card)
    models = [settings, *settings.candidates.values()]
    imported = {name for model in models for name in (model.learner, *dict(model.named_steps))}
    own = {f"{home.__name__}.{name}" for home in (learners, steps) for name in home.__all__}
    unlisted = imported - {*LEARNERS, *STEPS, *TRUSTED_TYPES, *own}
    foreign = {name for name in unlisted if not name.startswith("sklearn.")}
    # A pickle can run any code, whatever class it is said to hold.
    refuse_untrusted(path, foreign | {"pickle" for model in models if model.pickle}, trusted)
    with (
        session.left_as_it_is(),
        sklearn.config_context(**card.sklearn_config),
        threadpool_limits(settings.resources.threads),
    ):
        check_model(card.model, settings, card.metrics)
        return fit_final(settings, _problem(path, card, trusted))


def _problem(path: Path, card: Card, trusted: Trusted) -> Problem:
    X, text, rows = load_training_data(path.with_name(TRAINING_DATA), card)
    given = None
    if card.given and card.given.digest:
        refuse_untrusted(path, {"pickle"}, trusted)
        given = Given.load(checked_for_refit(path.with_name(GIVEN_DATA), card.given.digest))
    specs, schema = metrics_beside(path, card, trusted), Schema.model_validate(card.columns)
    rows = replace(rows, order=schema.class_order)
    return Problem(
        X=X,
        features=schema.features,
        sources=schema.sources,
        rows=rows,
        resampling=card.resampling,
        seed=card.seed,
        text=text,
        given=given.X if given else None,
        params=given.params if given else {},
        labels=given.labels if given else None,
        metrics=available_metrics(specs, rows, card.costs),
        primary=next(iter(metrics_for(specs, rows, card.costs))),
        prediction_interval=card.prediction_interval,
    )
