"""The plain data that the stages hand to each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from foldwise.tasks import TASKS, TaskType
from foldwise.tasks import Task as Task

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Dtype = Literal["float64", "int64", "bool", "category", "str"]


@dataclass(frozen=True)
class Check:
    """A guess made in reading, or a warning. The message includes the remedy."""

    check: str
    column: str | None
    message: str
    level: Literal["guess", "warning"] = "warning"
    undermines: bool = False  # whether it means that the scores are too good


@dataclass(frozen=True)
class Feature:
    """One column of the encoded matrix. A category's code is its position in `levels`."""

    name: str
    levels: tuple[str, ...] | None = None
    dtype: Dtype | None = None  # in the user's DataFrame, where that is known


@dataclass(frozen=True)
class Rows:
    """A dataset's target, and whatever else the roles of its columns say of each row."""

    task: Task
    y: NDArray  # positions in `classes`, or the numeric target
    classes: tuple[str, ...] | None = None
    positive: int | None = None  # set just where there are two classes
    roles: Mapping[str, NDArray] = field(default_factory=dict)  # each with an entry per row
    order: Sequence[str] | None = None  # of an ordered target's classes, lowest first
    settings: Mapping[str, Any] = field(default_factory=dict)  # the task's own, fit for JSON

    def take(self, positions: Ints) -> Self:
        """Some of the rows, with every role. Codes of groups and times keep their values."""
        roles = {name: values[positions] for name, values in self.roles.items()}
        return replace(self, y=self.y[positions], roles=roles)

    def with_roles(self, **roles: NDArray) -> Self:
        return replace(self, roles={**self.roles, **roles})

    @property
    def task_type(self) -> TaskType:
        return TASKS[self.task]

    @property
    def has_classes(self) -> bool:
        return self.task_type.has_classes

    @property
    def y_dtype(self) -> np.dtype:
        """In which metrics take the target and the predictions."""
        return np.dtype(np.intp if self.has_classes else np.float64)

    @property
    def n_classes(self) -> int:
        return len(self.classes or ())

    @property
    def groups(self) -> Ints | None:
        """From 0 to the number of groups less 1."""
        return self.roles.get("groups")

    @property
    def times(self) -> Ints | None:
        """Dense ranks, so that equal times are equal."""
        return self.roles.get("times")

    @property
    def weights(self) -> Floats | None:
        return self.roles.get("weights")

    @property
    def folds(self) -> Ints | None:
        """The predefined test fold, from 0. A row with -1 is always trained on."""
        return self.roles.get("folds")


@dataclass(frozen=True)
class Partition:
    """The splits of one repeat, as two numbers per row."""

    test_fold: Ints  # the fold that tests the row, or -1
    first_train: Ints  # the first fold that may train on the row; past the last for never
    trains: Sequence[Ints] | None = None  # the training rows of given splits, in their own order

    @property
    def n_folds(self) -> int:
        return int(self.test_fold.max()) + 1

    def test(self, fold: int) -> Ints:
        return np.flatnonzero(self.test_fold == fold)

    def train(self, fold: int) -> Ints:
        if self.trains is not None:
            return self.trains[fold]
        return np.flatnonzero((self.first_train <= fold) & (self.test_fold != fold))

    def training_sums(self, values: Floats) -> Floats:
        """For each fold, the sum over its training rows. Linear even under leave-one-out."""
        if self.trains is not None:
            return np.array([values[train].sum() for train in self.trains])
        n, held_out = self.n_folds, self.first_train <= self.test_fold
        available = np.bincount(self.first_train, values, n)[:n].cumsum()
        return available - np.bincount(self.test_fold[held_out], values[held_out], n)

    @property
    def training_sizes(self) -> Floats:
        return self.training_sums(np.ones(len(self.test_fold)))


@dataclass(frozen=True)
class Predictions:
    """One model's predictions over one design, sorted by repeat, fold and row."""

    repeat: Ints
    fold: Ints
    row: Ints
    predicted: NDArray  # coded like Rows.y
    scores: Floats | None = None  # a column per class
    score_kind: Literal["prob", "score"] | None = None  # probabilities or decision values
    columns: Mapping[str, NDArray] = field(default_factory=dict)  # further values, by name

    def take(self, positions: NDArray) -> "Predictions":
        keys = (values[positions] for values in (self.repeat, self.fold, self.row, self.predicted))
        repeat, fold, row, predicted = keys
        scores = None if self.scores is None else self.scores[positions]
        columns = {name: values[positions] for name, values in self.columns.items()}
        return Predictions(repeat, fold, row, predicted, scores, self.score_kind, columns)
