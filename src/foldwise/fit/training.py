"""Training rows, and what stays the same through all the fits inside one split."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from foldwise.config.resampling import Resampling
from foldwise.domain import Feature, Floats, Ints, Rows
from foldwise.errors import InputError
from foldwise.fit.cache import Cache
from foldwise.fit.fitted import FittedModel
from foldwise.fit.inputs import Inputs

if TYPE_CHECKING:
    from foldwise.score import Metric


@dataclass(frozen=True)
class FitContext:
    """Its `repr` is part of the key of a shared step."""

    resampling: Resampling
    has_groups_or_times: bool
    seed: int
    cache: Cache | None = field(default=None, repr=False)
    metrics: "Mapping[str, Metric] | None" = field(default=None, repr=False)  # as in `Problem`
    primary: str | None = None
    labels: NDArray | None = None


@dataclass(frozen=True)
class TrainingSet:
    inputs: Inputs
    rows: Rows

    def take(self, positions: Ints) -> "TrainingSet":
        """The one place where a fit picks rows, so that no role can be left behind."""
        return TrainingSet(self.inputs.take(positions), self.rows.take(positions))

    def without_zero_weights(self) -> "TrainingSet":
        """The rows that count. The others would still shape kernels, bins and inner folds."""
        weights = self.rows.weights
        if weights is None or weights.all():
            return self
        if not weights.any():
            raise InputError(
                f"All {len(weights):,} training rows of a split have the weight 0. "
                "Leave such rows out of the data, or use fewer folds."
            )
        return self.take(np.flatnonzero(weights))

    @property
    def has_one_class(self) -> bool:
        return has_one_class(self.rows)


@dataclass(frozen=True)
class LearnerInput:
    """The training rows after the steps, in the learner's input form."""

    X: Any
    rows: Rows
    features: tuple[Feature, ...]  # of X's columns, for a native learner
    fitted: FittedModel  # the transforms and choices so far, with no learner
    source: Inputs  # the rows before the steps


Fit = Callable[[FitContext, TrainingSet], FittedModel]


def has_one_class(rows: Rows) -> bool:
    return rows.has_classes and bool(np.ptp(rows.y) == 0)


def weights_of(rows: Rows) -> Floats | None:
    """None where all are 1: a forest draws other rows when it is given any weights at all."""
    weights = rows.roles.get("weights")
    return None if weights is None or (weights == 1).all() else weights
