"""The tables that describe a run. Those with statistics are laid out by `foldwise.compare`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

_TYPES = {
    "int64": "repeat fold rows features folds repeats",
    "Int64": "classes groups",
    "float64": "fit_seconds predict_seconds",
}
_TYPE_OF = {column: dtype for dtype, columns in _TYPES.items() for column in columns.split()}
_COLUMNS = {
    "models": "dataset model status message fit_seconds predict_seconds learner log",
    "checks": "dataset check column message level",
    "choices": "dataset model repeat fold kind name value",
    "datasets": "dataset task target rows features classes positive groups scheme folds repeats "
    "metric",
    "final_models": "dataset model path description message",
}
RUN_TABLES = {
    table: {column: _TYPE_OF.get(column, "str") for column in columns.split()}
    for table, columns in _COLUMNS.items()
}


def run_table(name: str, rows: Sequence[Any]) -> pd.DataFrame:
    """Rows are dicts, whose other keys are left out, or tuples in the columns' order."""
    dtypes = RUN_TABLES[name]
    return pd.DataFrame(list(rows), columns=list(dtypes), dtype=object).astype(dtypes)
