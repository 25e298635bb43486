"""Training rows, and what stays the same through all the fits inside one split."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.domain import Ints, Rows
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

    @property
    def has_one_class(self) -> bool:
        return self.rows.has_classes and bool(np.ptp(self.rows.y) == 0)


Fit = Callable[[ModelConfig, FitContext, TrainingSet], FittedModel]
