"""Whether a gap leaves room for the inner splits that a model will make."""

from collections.abc import Iterable, Iterator

from foldwise import split
from foldwise.config.model import ModelConfig
from foldwise.domain import Partition, Rows
from foldwise.errors import InputError
from foldwise.fit.catalog import (
    CALIBRATION_FOLDS,
    INNER_FOLDS,
    INTERVAL_FOLDS,
    STOPPING_FOLDS,
    learner_entry,
)
from foldwise.fit.parameters import values_of
from foldwise.fit.problem import Problem
from foldwise.fit.suitability import suited_variants

# Settings with their numbers of folds. Each splits the training rows that the one before it left.
Nesting = tuple[tuple[str, int], ...]
_STOPPING = "early_stopping_rounds"


def check_gap(name: str, model: ModelConfig, problem: Problem, main: Iterable[Partition]) -> None:
    """Make the inner splits as the fits will, and raise `InputError` if one cannot be made."""
    if not problem.resampling.gap:
        return
    outer = (("prediction_interval", INTERVAL_FOLDS),) if problem.prediction_interval else ()
    nestings = {outer + nesting for nesting in _nestings(model, problem)}
    trains = [one.train(fold) for one in main for fold in range(one.n_folds)]
    for nesting in sorted(filter(None, nestings)):
        for train in trains:
            if keys := _without_room(nesting, problem.rows.take(train), problem):
                place = keys[0] if outer and len(keys) == 1 else f"models.{name}"
                raise InputError(
                    f"With the gap, a training set of {len(train):,} rows is too short to be split "
                    f"again for {' and then '.join(f'`{key}`' for key in keys)}. Shorten the gap, "
                    f"use fewer test periods, or leave out `{keys[-1]}`. ({place})"
                )


def _nestings(model: ModelConfig, problem: Problem) -> Iterator[Nesting]:
    if model.candidates:
        select = ("select", model.params.get("folds", INNER_FOLDS))
        for each in suited_variants(model, problem.rows, problem.metrics).values():
            yield from ((select, *nesting) for nesting in _nestings(each, problem))
        return
    around: Nesting = (("tune", model.tune.folds),) if model.tune else ()
    if tuned := model.tuned_threshold:
        around += (("threshold", tuned.folds),)
    elif model.calibrate:
        around += (("calibrate", CALIBRATION_FOLDS),)
    stops_early = learner_entry(model).library and any(values_of(model, _STOPPING))
    stopping: Nesting = ((_STOPPING, STOPPING_FOLDS),) if stops_early else ()
    yield around + stopping
    for step, params in model.named_steps:
        if step == "wrapper":  # a step of the fit that finds the rounds, and its judge stops too
            yield (*around, *stopping, (step, params.get("folds", INNER_FOLDS)), *stopping)


def _without_room(nesting: Nesting, rows: Rows, problem: Problem) -> list[str]:
    """The settings, up to the one whose splits cannot be made. Empty if all can."""
    (key, folds), deeper = nesting[0], nesting[1:]
    try:
        splits = split.inner_splits(rows, problem.resampling, folds, problem.seed)
    except InputError:
        return [key]
    if deeper:
        for train, _ in splits[-1:] if key == _STOPPING else splits:
            if keys := _without_room(deeper, rows.take(train), problem):
                return [key, *keys]
    return []
