"""The tables that describe a run. Those with statistics are laid out by `foldwise.compare`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

RUN_TABLES = {
    "models": {
        "dataset": "str",
        "model": "str",
        "status": "str",
        "message": "str",
        "fit_seconds": "float64",
        "predict_seconds": "float64",
        "learner": "str",
        "log": "str",
    },
    "checks": {"dataset": "str", "check": "str", "column": "str", "message": "str", "level": "str"},
    "choices": {
        "dataset": "str",
        "model": "str",
        "repeat": "int64",
        "fold": "int64",
        "kind": "str",
        "name": "str",
        "value": "str",
    },
    "datasets": {
        "dataset": "str",
        "task": "str",
        "target": "str",
        "rows": "int64",
        "features": "int64",
        "classes": "Int64",
        "positive": "str",
        "groups": "Int64",
        "scheme": "str",
        "folds": "int64",
        "repeats": "int64",
        "metric": "str",
    },
    "final_models": {
        "dataset": "str",
        "model": "str",
        "path": "str",
        "description": "str",
        "message": "str",
    },
}


def run_table(name: str, rows: Sequence[Any]) -> pd.DataFrame:
    """Rows are dicts, whose other keys are left out, or tuples in the columns' order."""
    dtypes = RUN_TABLES[name]
    return pd.DataFrame(list(rows), columns=list(dtypes), dtype=object).astype(dtypes)
