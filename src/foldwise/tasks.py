"""The table of tasks: what a target can be."""

from dataclasses import dataclass
from typing import Literal

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class TaskEntry:
    has_classes: bool  # whether the target and the predictions are positions in a list of classes
    tuning_metric: str  # what a search aims at, unless told


TASKS: dict[Task, TaskEntry] = {
    "classification": TaskEntry(has_classes=True, tuning_metric="accuracy"),
    "regression": TaskEntry(has_classes=False, tuning_metric="rmse"),
}
