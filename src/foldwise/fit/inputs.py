"""What a model sees of some rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldwise.domain import Feature, Floats, Ints


@dataclass(frozen=True)
class Inputs:
    """Some rows of an encoded matrix. `take` copies nothing, and `X` is never written to."""

    X: Floats
    features: tuple[Feature, ...] = ()
    taken: Ints | None = None  # positions in X; None is all rows

    def __len__(self) -> int:
        return len(self.X if self.taken is None else self.taken)

    @property
    def positions(self) -> Ints:
        return np.arange(len(self.X)) if self.taken is None else self.taken

    def take(self, positions: Ints) -> Self:
        taken = np.asarray(positions) if self.taken is None else self.taken[positions]
        return replace(self, taken=taken)

    def matrix(self) -> Floats:
        """A copy of the rows, which a learner may overwrite."""
        return self.X.take(self.positions, axis=0)

    def only(self, columns: Ints) -> Self:
        features = tuple(self.features[column] for column in columns)
        return self.with_columns(self.X[np.ix_(self.positions, columns)], features)

    def with_columns(self, X: Floats, features: tuple[Feature, ...]) -> Self:
        """The same rows, with the columns that a step made of them."""
        return replace(self, X=X, features=features, taken=None)
