"""New data with all that some models need beside its features: history, or predictions."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.config.dataset import ReadOptions
from foldwise.config.forecast import NAIVE_MODELS
from foldwise.config.model import ModelConfig
from foldwise.domain import Check, Floats, Ints, Rows
from foldwise.errors import InputError
from foldwise.read.history import NewHistory, uses_lags
from foldwise.read.new_data import read_labelled, read_like
from foldwise.read.prediction_columns import prediction_arrays
from foldwise.read.schema import History, Schema, SourceColumn, encode
from foldwise.roles import is_absent, prediction_array
from foldwise.wording import counted


class ToPredict(NamedTuple):
    frame: pd.DataFrame
    X: Floats
    roles: dict[str, NDArray]
    wanted: Ints  # the rows to predict. The others are history
    checks: list[Check]


def read_to_predict(
    source: Path | pd.DataFrame, schema: Schema, model: ModelConfig, options: ReadOptions
) -> ToPredict:
    """As `read_like`. If the model looks up history, the rows without a target are wanted."""
    columns, learners = _used(schema, [model])
    history = schema.history
    if history and not (uses_lags(history, learners) or learners & set(NAIVE_MODELS)):
        history = None
    try:
        frame, X, checks = read_like(source, _as_read(schema, columns, history), options)
    except InputError as error:
        if history is None or not any("that the model needs" in p for p in error.problems):
            raise
        hint = (
            f"Give the recent rows with their {schema.target!r}, and leave it empty in the rows "
            "to predict."
        )
        raise InputError(*error.problems, hint) from error
    wanted, roles = np.arange(len(frame)), prediction_arrays(frame, columns)
    if history:
        new = NewHistory(frame, history)
        if (is_empty := frame[schema.target].isna().to_numpy()).any():
            wanted = np.flatnonzero(is_empty)
        checks += new.lacking(new.needed_times(learners), wanted)
        frame, roles = new.frame(), roles | new.arrays()
    elif schema.history:
        frame = _with_empty_lags(frame, schema.history)
    _refuse_absent(columns, roles, wanted)
    X = encode(frame, schema) if columns or schema.history else X
    return ToPredict(frame, X, roles, wanted, checks)


def read_to_score(
    source: Path | pd.DataFrame,
    schema: Schema,
    classes: Sequence[str] | None,
    positive: int | None,
    options: ReadOptions,
    model: ModelConfig | None = None,
) -> tuple[pd.DataFrame, Floats, Rows, list[Check]]:
    """As `read_labelled`, for one model or for all. A forecast's history is not scored."""
    columns, learners = _used(schema, [model]) if model else (schema.prediction_columns, set())
    as_read = _as_read(schema, columns, schema.history, with_target=False)
    frame, X, rows, checks = read_labelled(source, as_read, classes, positive, options)
    rows = rows.with_roles(**prediction_arrays(frame, columns))
    if schema.history:
        new = NewHistory(frame, schema.history)
        needed = new.needed_times(learners)
        scored = new.rows_to_score(needed)
        checks += new.lacking(needed, scored)
        frame = new.frame().take(scored).reset_index(drop=True)
        rows = rows.with_roles(**new.arrays()).take(scored)
    _refuse_absent(columns, rows.roles, np.arange(len(frame)))
    return frame, encode(frame, schema) if columns or schema.history else X, rows, checks


def _used(
    schema: Schema, models: Collection[ModelConfig]
) -> tuple[dict[str, SourceColumn], set[str]]:
    """The columns of predictions that the models read, and the names of their learners."""
    each = [one for model in models for one in model.with_candidates]
    names = {one.prediction_column for one in each}
    columns = {name: column for name, column in schema.prediction_columns.items() if name in names}
    return columns, {one.learner for one in each}


def _as_read(
    schema: Schema,
    predictions: Mapping[str, SourceColumn],
    history: History | None,
    with_target: bool = True,
) -> Schema:
    """A schema of the columns that the file must hold. Lags are not among them."""
    lags = schema.history.lags if schema.history else ()
    columns = [column for column in schema.columns if column.name not in lags]
    columns, text = [*columns, *predictions.values()], schema.text
    if history:
        columns += [*history.time, *[history.target] * with_target]
        text += tuple(name for name in history.series if name not in (*schema.sources, *text))
    return schema.model_copy(update={"columns": tuple(columns), "text": text})


def _with_empty_lags(frame: pd.DataFrame, history: History) -> pd.DataFrame:
    empty = pd.Series(np.nan, frame.index, "category" if history.target.levels else float)
    return frame.assign(**dict.fromkeys(history.lags, empty))


def _refuse_absent(columns: Collection[str], roles: Mapping[str, NDArray], rows: Ints) -> None:
    for name in columns:
        if n_absent := int(is_absent(roles[prediction_array("column", name)][rows]).sum()):
            raise InputError(
                f"The column {name!r} has no prediction in {counted(n_absent, 'row')}. "
                "Fill the cells, or remove the rows."
            )
