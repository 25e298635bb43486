"""Where the study's data sets come from: formulas, and large real tables."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.domain import Floats, Rows

Drawn = tuple[Rows, list[Floats]]  # and a set of features for each model

TABLES = Path(__file__).parents[3] / "shared" / "data"
_FEATURES = 4
_GROUP_SD = 0.7


@dataclass(frozen=True)
class Formula:
    """Sets of features that are independent given the target: signal x target + normal noise."""

    signals: tuple[float, ...]
    shares: tuple[float, ...] | None = (0.5, 0.5)  # of the classes; None for a numeric target
    group_size: int | None = None
    is_heavy_tailed: bool = False
    is_weighted: bool = False

    def draw(self, n_rows: int, random: np.random.Generator) -> Drawn:
        rows, cause = self._rows(n_rows, random)
        features = []
        for signal in self.signals:
            X = signal * cause + random.normal(size=(n_rows, _FEATURES))
            if rows.groups is not None:
                X += _GROUP_SD * random.normal(size=X.shape)[rows.groups]
            features.append(X)
        return rows, features

    def _rows(self, n_rows: int, random: np.random.Generator) -> tuple[Rows, Floats]:
        """The rows, and what the features measure of them."""
        roles = {}
        if self.is_weighted:
            roles["weights"] = random.lognormal(sigma=0.8, size=n_rows)
        if self.shares is None:
            cause = random.normal(size=(n_rows, 1))
            y = np.exp(cause[:, 0]) if self.is_heavy_tailed else cause[:, 0]
            return Rows("regression", y, roles=roles), cause
        if self.group_size:  # each group has its own class share
            roles["groups"] = np.arange(n_rows) // self.group_size
            y = (random.random(n_rows) < random.beta(2, 2, n_rows)[roles["groups"]]).astype(int)
        else:
            y = random.choice(len(self.shares), n_rows, p=self.shares)
        cause = y[:, None] if len(self.shares) == 2 else np.eye(_FEATURES)[y]
        return _labelled(y, len(self.shares)).with_roles(**roles), cause


@dataclass(frozen=True)
class RealTable:
    """Rows drawn with replacement, so that they are independent. All models get the same."""

    file: str
    n_models: int

    def draw(self, n_rows: int, random: np.random.Generator) -> Drawn:
        rows, X = _read(self.file)
        drawn = random.integers(len(X), size=n_rows)
        return rows.take(drawn), [X[drawn]] * self.n_models


@cache
def _read(file: str) -> tuple[Rows, Floats]:
    if file == "adult.data":
        table = pd.read_csv(TABLES / file, header=None, skipinitialspace=True)
        rows = _labelled((table[14] == ">50K").to_numpy(int), 2)
        is_married, is_male = table[5] == "Married-civ-spouse", table[9] == "Male"
        is_senior = table[6].isin(["Exec-managerial", "Prof-specialty"])
        X = np.column_stack([table[[0, 4, 10, 11, 12]], is_married, is_male, is_senior])
    else:
        table = pd.read_csv(TABLES / file)
        rows = Rows("regression", table["total_UPDRS"].to_numpy())
        X = table[["age", "sex", "test_time", "Shimmer", "HNR", "DFA", "PPE"]].to_numpy()
    return rows, (X - X.mean(0)) / X.std(0)


def _labelled(y: np.ndarray, n_classes: int) -> Rows:
    classes = tuple(map(str, range(n_classes)))
    return Rows("classification", y, classes, 1 if n_classes == 2 else None)
