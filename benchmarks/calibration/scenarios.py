"""The simulated problems.

Each has three sets of features, independent given the target. Models `a` and `b` apply one
learner to two sets with the same signal, so they are equally good by symmetry. Model `c` applies
it to a set with another signal, which makes a real difference.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calibration.learners import Fits, centroid, least_squares, nearest_neighbour, stump
from foldwise.domain import Floats, Rows

_FEATURES = 4
_GROUP_SD = 0.7


@dataclass(frozen=True)
class Scenario:
    name: str
    learner: Callable[[Fits], Floats]
    n_rows: int
    signal: float  # each feature of a and b is signal x target + standard normal noise
    other_signal: float  # the same for c
    positive_share: float | None = 0.5  # None for a standard normal target
    group_size: int | None = None

    @property
    def metrics(self) -> list[str]:
        if self.positive_share is None:
            return ["rmse", "r2"]
        return ["accuracy", "recall", "roc_auc", "f1"]

    def draw(self, n_rows: int, random: np.random.Generator) -> tuple[Rows, dict[str, Floats]]:
        """Independent rows, or independent groups with their own class share and features."""
        groups = None if self.group_size is None else np.arange(n_rows) // self.group_size
        if self.positive_share is None:
            rows = Rows("regression", random.normal(size=n_rows))
        else:
            share = self.positive_share if groups is None else random.beta(2, 2, n_rows)[groups]
            rows = Rows(
                "classification",
                (random.random(n_rows) < share).astype(int),
                ("no", "yes"),
                1,
                roles={"groups": groups},
            )
        features = {}
        for model, signal in (("a", self.signal), ("b", self.signal), ("c", self.other_signal)):
            features[model] = signal * rows.y[:, None] + random.normal(size=(n_rows, _FEATURES))
            if groups is not None:
                features[model] += _GROUP_SD * random.normal(size=(n_rows, _FEATURES))[groups]
        return rows, features


SCENARIOS = [
    Scenario("linear, 60 rows", centroid, 60, 0.9, 0.25),
    Scenario("linear, 2,000 rows", centroid, 2000, 0.7, 0.58),
    Scenario("1-NN, 200 rows", nearest_neighbour, 200, 0.9, 0.5),
    Scenario("stump, 200 rows", stump, 200, 1.2, 0.55),
    Scenario("no signal, 100 rows", centroid, 100, 0.0, 0.6),
    Scenario("10% positive, 400 rows", centroid, 400, 1.0, 0.55, positive_share=0.1),
    Scenario("30 groups of 10 rows", centroid, 300, 0.9, 0.45, group_size=10),
    Scenario("least squares, 60 rows", least_squares, 60, 0.8, 0.4, positive_share=None),
    Scenario("1-NN regression, 200 rows", nearest_neighbour, 200, 0.8, 0.55, positive_share=None),
    Scenario("weak regression, 300 rows", least_squares, 300, 0.1, 0.25, positive_share=None),
]
