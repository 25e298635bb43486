"""Checking a model before any fit: its config, then whether it suits a dataset and its splits."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from foldwise.config.model import ModelConfig
from foldwise.domain import Partition
from foldwise.errors import InputError
from foldwise.fit.parts import compile_model
from foldwise.fit.parts.intervals import WithIntervals
from foldwise.fit.problem import Problem
from foldwise.fit.splits import context_for, model_for
from foldwise.roles import is_absent, prediction_array
from foldwise.split.gap import gap_name, has_gap
from foldwise.wording import counted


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
    model, context = model_for(config, problem), context_for(problem, problem.seed)
    if not (has_gap(problem.rows, problem.resampling) and any(part.folds for part in model.walk())):
        return
    gap = gap_name(problem.rows, problem.resampling)
    longer = "lengthen the window" if problem.resampling.window else "use fewer test periods"
    for train in (one.train(fold) for one in main for fold in range(one.n_folds)):
        if settings := model.unsplittable(context, problem.rows.take(train)):
            key = settings[0] if settings == [WithIntervals.setting] else f"models.{name}"
            raise InputError(
                f"With the {gap}, a training set of {len(train):,} rows is too short to be split "
                f"again for {' and then '.join(f'`{each}`' for each in settings)}. Shorten the "
                f"{gap}, {longer}, or leave out `{settings[-1]}`. ({key})"
            )


def check_prediction_columns(
    name: str, config: ModelConfig, problem: Problem, main: Iterable[Partition]
) -> None:
    """Refuse a column of predictions that is empty in a tested row: no stand-in would be fair."""
    for column in filter(None, (each.prediction_column for each in config.with_candidates)):
        if (values := problem.rows.roles.get(prediction_array("column", column))) is None:
            continue
        is_tested = np.any([one.test_fold >= 0 for one in main], axis=0)
        if len(absent := np.flatnonzero(is_absent(values) & is_tested)):
            raise InputError(
                f"The column {column!r} is empty in {counted(absent, 'tested row')}, first in row "
                f"{absent[0]:,} (counted from 0). Fill the cells, remove the rows, or test only "
                f"later periods. (models.{name})"
            )
