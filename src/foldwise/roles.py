"""The table of column roles. An entry makes the config key and says how its columns are read."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Role:
    description: str | None = None
    several: bool = False  # whether the key takes a list of columns
    read_as: Literal["values", "labels", "text", "unused"] | None = None  # None: as any column
    is_feature: bool = False
    # Each name in `Rows.roles`, with its entry in `read.roles.CODINGS`. No cell may be missing.
    arrays: Mapping[str, str] = field(default_factory=dict)
    in_predictions: bool = False
    analysed: bool = False  # whether results use its values, even if the column is dropped


# A column with several roles is read as the first of them says, those with arrays first.
ROLES: dict[str, Role] = {
    "id": Role(
        "Not used as a feature; copied into the predictions.", read_as="text", in_predictions=True
    ),
    "drop": Role(several=True, read_as="unused"),
    "categorical": Role(several=True, read_as="labels", is_feature=True),
    "time": Role(
        several=True,
        read_as="values",
        arrays={"times": "ranks", "time_seconds": "seconds", "time_values": "amounts"},
    ),
    "weight": Role(
        "The rows' weights, for fits and metrics. Not used as a feature.",
        read_as="values",
        arrays={"weights": "weights"},
    ),
    "group": Role(
        "A group's rows are never split between train and test.",
        several=True,
        read_as="labels",
        arrays={"groups": "codes"},
    ),
    "fold": Role(
        "The column that holds predefined folds.", read_as="labels", arrays={"folds": "folds"}
    ),
    "subgroups": Role(
        "Columns for whose levels the metrics are also given. They stay features, unless dropped.",
        several=True,
        is_feature=True,
        analysed=True,
    ),
    "metric_columns": Role(
        "The columns that the metrics' `columns` name. foldwise sets it.",
        several=True,
        is_feature=True,
        analysed=True,
    ),
    "text": Role(
        "Columns of free text, whose words become features.", several=True, read_as="text"
    ),
}

METRIC_ARRAY = "column-"
POSITIONS = "positions"  # in `Rows.roles`: where each row stands in the `y` given to `evaluate`


def metric_array(column: str) -> str:
    """The name in `Rows.roles` of a column that a metric asks for. It is also a file's name."""
    return METRIC_ARRAY + hashlib.sha256(column.encode()).hexdigest()[:12]
