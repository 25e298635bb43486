"""The tables that jobs lay out. The main ones of statistics come from `foldwise.compare`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from foldwise.frames import STR

_TYPES = {
    "int64": "repeat fold rows features folds repeats tested_rows incomplete_rows "
    "incomplete_features",
    "Int64": "classes groups events tested_events",
    "float64": "fit_seconds predict_seconds estimate lower upper development drop distance "
    "p_value coefficient standardized odds_ratio coverage mean_width threshold selection_rate cost "
    "cost_with_decide",
    "bool": "undermines moved",
}
_TYPE_OF = {column: dtype for dtype, columns in _TYPES.items() for column in columns.split()}
_COLUMNS = {
    "models": "dataset model status message fit_seconds predict_seconds learner log input",
    "checks": "dataset check column message level undermines",
    "choices": "dataset model repeat fold kind name value",
    "datasets": "dataset task target rows features classes positive groups scheme folds repeats "
    "metric test tested_rows events tested_events incomplete_rows incomplete_features weight "
    "test_file",
    "final_models": "dataset model path description message threshold",
    "external": "dataset test_set model metric rows estimate lower upper note events "
    "interval_method development drop",
    "external_shift": "dataset test_set column measure distance p_value moved development external",
    "importance": "dataset model metric column estimate lower upper note",
    "coefficients": "dataset model column level coefficient class odds_ratio penalty note "
    "standardized",
    "prediction_intervals": "dataset model test_set level rows coverage mean_width note",
    "decisions": "dataset model metric rule threshold selection_rate cost cost_with_decide",
    "cost_curves": "dataset model threshold cost selection_rate",
    "train_scores": "dataset model metric repeat fold value",
}
RUN_TABLES = {
    table: {column: _TYPE_OF.get(column, "str") for column in columns.split()}
    for table, columns in _COLUMNS.items()
}
RUN_TABLES["external_shift"]["development"] = "str"
RUN_TABLES["prediction_intervals"]["level"] = RUN_TABLES["train_scores"]["value"] = "float64"


def run_table(name: str, rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """A column that a row lacks is null there, and a row's other keys are left out."""
    return pd.DataFrame(
        {
            column: pd.array([row.get(column) for row in rows], STR if kind == "str" else kind)
            for column, kind in RUN_TABLES[name].items()
        }
    )


def joined_tables(parts: Sequence[Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Each table that any part has, with the rows of all."""
    return {
        name: pd.concat([part[name] for part in parts if name in part], ignore_index=True)
        for name in dict.fromkeys(name for part in parts for name in part)
    }
