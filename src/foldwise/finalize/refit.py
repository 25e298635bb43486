"""Fitting a saved model again, from the files beside it."""

from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from threadpoolctl import threadpool_limits

from foldwise import learners, steps
from foldwise.config import metrics as metric_specs
from foldwise.config.model import ModelConfig
from foldwise.config.resolve import with_pickles
from foldwise.domain import Rows
from foldwise.errors import InputError
from foldwise.finalize.card import Card
from foldwise.finalize.storage import Trusted, refuse_untrusted
from foldwise.fit import LEARNERS, STEPS, TRUSTED_TYPES, Problem, check_model, fit_final
from foldwise.plan.user_code import session
from foldwise.read import Schema
from foldwise.store.data import ARRAYS_FILE, GIVEN_FILE, StoredData, describe_data
from foldwise.store.digests import file_digest
from foldwise.store.problem import stored_problem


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
    models = settings.with_candidates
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
    data = training_data(path, card)
    require_given(data, trusted, path)
    specs, interval = metrics_beside(path, card, trusted), card.prediction_interval
    return stored_problem(data, card.resampling, card.seed, specs, card.costs, interval)


def require_given(data: StoredData, trusted: Trusted, path: Path) -> None:
    """Where `X` is stored as it was given, its pickle must be trusted and unchanged."""
    if digest := data.record["digests"].get(GIVEN_FILE):
        refuse_untrusted(path, {"pickle"}, trusted)
        _checked(path.with_name(GIVEN_FILE), digest)


def training_data(path: Path, card: Card) -> StoredData:
    """Open the data beside a model. It is read and not mapped, so that a run can replace it."""
    with np.load(_checked(path.with_name(ARRAYS_FILE), card.training_data)) as stored:
        arrays = dict(stored)
    arrays.pop("allow_pickle", None)  # before 2.2, NumPy stored this keyword as one more array
    schema = Schema.model_validate(card.columns)
    order, settings = schema.class_order, schema.task_settings
    rows = Rows(card.task, arrays["y"], card.classes, card.positive, {}, order, settings)
    digests = {GIVEN_FILE: card.given.digest} if card.given and card.given.digest else {}
    record = describe_data(schema.features, rows) | {"sources": schema.sources, "digests": digests}
    return StoredData(path.parent, record, arrays)


def _checked(path: Path, digest: str | None) -> Path:
    if file_digest(path) != digest:
        raise InputError(
            f"A refit needs {path}, which is missing, damaged or from another run. "
            "Keep the model together with the other files of its folder."
        )
    return path
