"""Simulated series: two sets of features, of which the second has the stronger signal."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.signal import lfilter
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression

from foldwise.domain import Floats, Ints

_FEATURES = 2  # in each set
_WEAK_SIGNAL = 0.5


class LeastSquares:
    """LinearRegression without the checks that take most of its time."""

    def fit(self, X: Floats, y: Floats) -> Self:
        self.weights = np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y, rcond=None)[0]
        return self

    def predict(self, X: Floats) -> Floats:
        return self.weights[0] + X @ self.weights[1:]


@dataclass(frozen=True)
class Series:
    name: str
    signal: float  # of the stronger features; set so that the limit's power is middling
    autocorrelation: float = 0.7  # of each feature and of the noise, from one time to the next
    n_times: int = 550
    n_units: int = 1  # those of a panel share half of the variance of everything
    folds: int = 10
    trend: float = 0.0  # how far the target rises from the first time to the last
    fading: float = 0.0  # the share of the stronger signal that is gone by the last time
    volatility: float = 0.0  # the standard deviation of the noise's slowly changing log scale
    has_classes: bool = False
    learner: Callable[[], Any] = LeastSquares

    @property
    def times(self) -> Ints:
        return np.repeat(np.arange(self.n_times), self.n_units)

    @property
    def metrics(self) -> list[str]:
        return ["accuracy", "roc_auc", "f1"] if self.has_classes else ["rmse", "r2"]

    def draw(self, count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Independent histories: histories x rows of targets, and the same for each set."""
        noise, *columns = (self._process(count, random) for _ in range(1 + 2 * _FEATURES))
        if self.volatility:
            noise *= np.exp(self.volatility * self._process(count, random, 0.95))
        features = np.stack([np.stack(columns[one::2], axis=-1) for one in (0, 1)])
        weak, strong = features[..., 0]
        age = self.times / self.n_times
        y = _WEAK_SIGNAL * weak + self.signal * (1 - self.fading * age) * strong
        y += self.trend * age + noise
        return (y > 0).astype(int) if self.has_classes else y, features

    def _process(self, count: int, random: np.random.Generator, rho: float | None = None) -> Floats:
        rho = self.autocorrelation if rho is None else rho
        shocks = random.normal(size=(count, self.n_times, self.n_units))
        if self.n_units > 1:
            shocks = (shocks + random.normal(size=(count, self.n_times, 1))) / 2**0.5
        shocks[:, 1:] *= (1 - rho**2) ** 0.5
        return lfilter([1], [1, -rho], shocks, axis=1).reshape(count, -1)


_FOREST = partial(RandomForestRegressor, 10, min_samples_leaf=5, random_state=0)
SERIES = [
    Series("independent rows", 0.68, autocorrelation=0),
    Series("autocorrelation 0.7", 0.8),
    Series("autocorrelation 0.95", 1.4, autocorrelation=0.95),
    Series("110 times", 1.3, n_times=110),
    Series("changing variance", 0.85, volatility=0.4),
    Series("rising target", 0.85, trend=2),
    Series("fading signal", 1.1, fading=0.5),
    Series("panel, 20 × 110 times", 0.85, n_times=110, n_units=20),
    Series("panel, 100 × 5 times", 1.6, n_times=5, n_units=100, folds=4),
    Series("panel, 100 × 5 independent times", 1.6, 0, n_times=5, n_units=100, folds=4),
    Series("two classes, 3 periods", 0.95, folds=3, has_classes=True, learner=LogisticRegression),
    Series("forest, 3 periods", 0.9, folds=3, learner=_FOREST),
]
