"""A split's training rows on their way through the steps."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from foldwise.domain import Feature, Floats, Ints
from foldwise.fit.fitted import Choice, ScaledNumbers
from foldwise.fit.training import TrainingSet
from foldwise.learners.inputs import categorical_mask
from foldwise.steps.encoding import Encoder


@dataclass
class StepState:
    """The state between two steps.

    Imputation and scaling are put off until something needs them, and are learned from `basis`,
    the rows before editing. So the learner measures distances just as the editor did.
    """

    basis: TrainingSet
    kept: Ints | None = None  # the positions in `basis` that editing left
    scaler: Any = None  # asked for and not yet applied
    is_encoded: bool = False
    transforms: list[Any] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)

    @property
    def data(self) -> TrainingSet:
        return self.basis if self.kept is None else self.basis.take(self.kept)

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.basis.inputs.features

    def numbers(self, standardize: bool, keep_missing: bool = False) -> Floats:
        """The rows as complete numbers. What that takes joins `transforms`."""
        standardize = standardize and self.scaler is None
        self.scale()
        if self.is_encoded:
            return self.data.inputs.matrix()
        encoder, basis = Encoder(standardize=standardize, keep_missing=keep_missing), self.basis
        encoder.features = self.features
        encoder.fit_rows(basis.inputs.X, basis.inputs.positions, self.features)
        self.transforms.append(encoder)
        return encoder.transform_rows(basis.inputs.X, self.data.inputs.positions)

    def scale(self) -> None:
        """Apply the scaler that was asked for, fitted as if imputation had come first."""
        scaler, self.scaler = self.scaler, None
        if scaler is None:
            return
        X = self.basis.inputs.matrix()
        columns = np.flatnonzero(~categorical_mask(self.features) & ~np.isnan(X).all(axis=0))
        if len(columns):
            numbers = X[:, columns]
            np.copyto(numbers, np.nanmean(numbers, axis=0), where=np.isnan(numbers))
            step = ScaledNumbers(scaler.fit(numbers), columns)
            del numbers
            self.advance(step, step.transform(X), self.features)

    def advance(self, step: Any, X: Floats, features: tuple[Feature, ...]) -> None:
        """Go on with `X`, which is what `step` made of the rows of `basis`."""
        self.basis = replace(self.basis, inputs=self.basis.inputs.with_columns(X, features))
        self.transforms.append(step)
