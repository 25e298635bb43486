"""A split's training rows on their way through the steps."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from foldwise.domain import Feature, Floats, Ints, Task
from foldwise.fit.fitted import Choice, ScaledNumbers
from foldwise.learners.inputs import categorical_mask
from foldwise.split.inner import SplitBy
from foldwise.steps.encoding import Encoder

if TYPE_CHECKING:
    from foldwise.fit.cache import Cache


@dataclass(frozen=True)
class FitContext:
    """What stays the same through all the fits inside one split."""

    classes: tuple[str, ...] | None
    positive: int | None
    split_by: SplitBy
    stratify: bool
    seed: int
    cache: "Cache | None" = None

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def n_classes(self) -> int | None:
        return None if self.classes is None else len(self.classes)


@dataclass(frozen=True)
class TrainingSet:
    """Some rows of a matrix. `y` and `keys` have a value for every row of the matrix."""

    X: Floats
    y: NDArray
    keys: Ints | None  # the group, the time or a column of each, for inner resampling
    features: tuple[Feature, ...]
    rows: Ints


@dataclass
class StepState:
    """The state between two steps.

    Imputation and scaling are put off until something needs them, and are learned from `basis`,
    the rows before editing. So the learner measures distances just as the editor did.
    """

    X: Floats
    y: NDArray
    keys: Ints | None
    features: tuple[Feature, ...]
    rows: Ints
    basis: Ints
    scaler: Any = None  # asked for and not yet applied
    is_encoded: bool = False
    transforms: list[Any] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)

    @classmethod
    def of(cls, sample: TrainingSet) -> "StepState":
        return cls(sample.X, sample.y, sample.keys, sample.features, sample.rows, sample.rows)

    @property
    def target(self) -> NDArray:
        return self.y[self.rows]

    @property
    def row_keys(self) -> Ints | None:
        return None if self.keys is None else self.keys[self.rows]

    def columns(self) -> Floats:
        return self.X.take(self.rows, axis=0)

    def numbers(self, standardize: bool, keep_missing: bool = False) -> Floats:
        """The rows as complete numbers. What that takes joins `transforms`."""
        standardize = standardize and self.scaler is None
        self.scale()
        if self.is_encoded:
            return self.columns()
        encoder = Encoder(standardize=standardize, keep_missing=keep_missing)
        encoder.features = self.features
        self.transforms.append(encoder.fit_rows(self.X, self.basis, self.features))
        return encoder.transform_rows(self.X, self.rows)

    def scale(self) -> None:
        """Apply the scaler that was asked for, fitted as if imputation had come first."""
        scaler, self.scaler = self.scaler, None
        if scaler is None:
            return
        X = self.X.take(self.basis, axis=0)
        columns = np.flatnonzero(~categorical_mask(self.features) & ~np.isnan(X).all(axis=0))
        if len(columns):
            numbers = X[:, columns]
            np.copyto(numbers, np.nanmean(numbers, axis=0), where=np.isnan(numbers))
            step = ScaledNumbers(scaler.fit(numbers), columns)
            del numbers
            self.advance(step, step.transform(X), self.features)

    def advance(self, step: Any, X: Floats, features: tuple[Feature, ...]) -> None:
        """Go on with `X`, which is what `step` made of the rows of `basis`."""
        position = np.empty(len(self.y), np.intp)
        position[self.basis] = np.arange(len(self.basis))
        self.X, self.y, self.features = X, self.y[self.basis], features
        self.keys = None if self.keys is None else self.keys[self.basis]
        self.rows, self.basis = position[self.rows], np.arange(len(self.basis))
        self.transforms.append(step)
