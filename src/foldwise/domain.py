"""The plain data that the stages hand to each other."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Dtype = Literal["float64", "int64", "bool", "category", "str"]
Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Check:
    """A guess made in reading, or a warning. The message includes the remedy."""

    check: str
    column: str | None
    message: str
    level: Literal["guess", "warning"] = "warning"


@dataclass(frozen=True)
class Feature:
    """One column of the encoded matrix. A category's code is its position in `levels`."""

    name: str
    levels: tuple[str, ...] | None = None
    dtype: Dtype | None = None  # in the user's DataFrame, where that is known


@dataclass(frozen=True)
class Rows:
    """All that splitting and scoring know of a dataset's rows."""

    y: NDArray  # positions in `classes`, or the numeric target
    classes: tuple[str, ...] | None = None  # None for regression
    positive: int | None = None  # set just where there are two classes
    groups: Ints | None = None  # 0 .. number of groups - 1
    times: Ints | None = None  # dense ranks, so equal times are equal
    folds: Ints | None = None  # predefined test fold from 0; -1 is always trained on

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"


@dataclass(frozen=True)
class Partition:
    """The splits of one repeat, as two numbers per row."""

    test_fold: Ints  # the fold that tests the row, or -1
    first_train: Ints  # the first fold that may train on the row; past the last for never

    @property
    def n_folds(self) -> int:
        return int(self.test_fold.max()) + 1

    def test(self, fold: int) -> Ints:
        return np.flatnonzero(self.test_fold == fold)

    def train(self, fold: int) -> Ints:
        return np.flatnonzero((self.first_train <= fold) & (self.test_fold != fold))


@dataclass(frozen=True)
class Predictions:
    """One model's predictions over one design, sorted by repeat, fold and row."""

    repeat: Ints
    fold: Ints
    row: Ints
    predicted: NDArray  # coded like Rows.y
    scores: Floats | None = None  # a column per class
    score_kind: Literal["prob", "score"] | None = None  # probabilities or decision values
