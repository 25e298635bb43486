"""A dataset as the fit stage sees it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from foldwise.config.resampling import Resampling
from foldwise.domain import Feature, Floats, Rows
from foldwise.fit.inputs import Inputs, ready_made_in
from foldwise.fit.training import TrainingSet
from foldwise.given.arrays import FitArguments

if TYPE_CHECKING:
    from foldwise.score import Metric


@dataclass(frozen=True)
class Problem:
    X: Floats  # never written to
    features: tuple[Feature, ...]
    rows: Rows
    resampling: Resampling
    seed: int
    _: KW_ONLY
    sources: tuple[str, ...] = ()  # the user's column behind each feature; default: its name
    text: Mapping[str, NDArray] = field(default_factory=dict)
    given: FitArguments | None = None
    metrics: "Mapping[str, Metric] | None" = None  # that a search may name; default: built-in ones
    primary: str | None = None
    prediction_interval: float | None = None  # the share of new rows that it is to cover

    @property
    def inputs(self) -> Inputs:
        X, features = np.asarray(self.X), tuple(self.features)
        sources, ready_made = tuple(self.sources), ready_made_in(self.rows.roles)
        return Inputs(X, features, self.text, self.given, sources, ready_made=ready_made)

    @property
    def data(self) -> TrainingSet:
        return TrainingSet(self.inputs, self.rows)
