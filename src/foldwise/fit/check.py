"""Checking a model before any fit: its config, then whether it suits a dataset and its splits."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from foldwise.config.model import ModelConfig
from foldwise.domain import Partition
from foldwise.errors import InputError
from foldwise.fit.parts import compile_model
from foldwise.fit.parts.intervals import WithIntervals
from foldwise.fit.problem import Problem
from foldwise.fit.splits import context_for, model_for


def check_model(name: str, config: ModelConfig, specs: Any = ()) -> None:
    """Raise `InputError` with every error that shows without data. `specs` is `Config.metrics`."""
    errors = dict.fromkeys(compile_model(config).config_errors(specs))
    if errors:
        raise InputError(
            *(f"{error} ({f'models.{name}.{key}'.rstrip('.')})" for error, key in errors)
        )


def unsuited(config: ModelConfig, problem: Problem) -> str | None:
    """Why a model that passed `check_model` cannot be used on the data, or None."""
    model = compile_model(config)
    return next(chain(model.task_errors(problem.rows, problem), model.data_errors(problem)), None)


def check_gap(name: str, config: ModelConfig, problem: Problem, main: Iterable[Partition]) -> None:
    """Make the inner splits as the fits will, and raise `InputError` if a gap leaves no room."""
    if not problem.resampling.gap:
        return
    model, context = model_for(config, problem), context_for(problem, problem.seed)
    for train in (one.train(fold) for one in main for fold in range(one.n_folds)):
        if settings := model.unsplittable(context, problem.rows.take(train)):
            key = settings[0] if settings == [WithIntervals.setting] else f"models.{name}"
            raise InputError(
                f"With the gap, a training set of {len(train):,} rows is too short to be split "
                f"again for {' and then '.join(f'`{each}`' for each in settings)}. Shorten the "
                f"gap, use fewer test periods, or leave out `{settings[-1]}`. ({key})"
            )
