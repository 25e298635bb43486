"""What a model sees of some rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing  # public, in spite of its name

from foldwise.config.forecast import NAIVE
from foldwise.domain import Feature, Ints
from foldwise.given.arrays import FitArguments
from foldwise.roles import PREDICTION_ARRAY, is_absent, prediction_array

GIVEN_GROUPS = "groups="  # in `params`: the argument `groups`, which only splitters get
LATEST_VALUES = prediction_array(NAIVE)  # in `ready_made`, for a forecast


@dataclass(frozen=True)
class Inputs:
    """Some rows of a dataset. `take` copies nothing, and the arrays are never written to."""

    X: Any  # the encoded matrix, or what a step made of it, which may be sparse
    features: tuple[Feature, ...] = ()
    text: Mapping[str, NDArray] = field(default_factory=dict)  # by column, with X's rows
    given: FitArguments | None = None  # for estimator objects, with X's rows
    sources: tuple[str, ...] = ()  # the user's column behind each feature; default: its name
    taken: Ints | None = None  # positions in X; None is all rows
    # Predictions that come with X's rows. They are no features, and no step passes them on.
    ready_made: Mapping[str, NDArray] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.X.shape[0] if self.taken is None else len(self.taken)

    @property
    def positions(self) -> Ints:
        return np.arange(self.X.shape[0]) if self.taken is None else self.taken

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.sources or tuple(feature.name for feature in self.features)

    @property
    def params(self) -> Mapping[str, Any]:
        return self.given.params if self.given else {}

    def take(self, positions: Ints) -> Self:
        taken = np.asarray(positions) if self.taken is None else self.taken[positions]
        return replace(self, taken=taken)

    def matrix(self) -> Any:
        """A copy of the rows, which a learner may overwrite."""
        if isinstance(self.X, np.ndarray):
            return self.X.take(self.positions, axis=0)
        return self.X[self.positions]

    def matrix_with_filled(self, lags: Ints | None) -> Any:
        """`matrix`, with the series' latest known value where one of these columns is missing."""
        X = self.matrix()
        if lags is not None and LATEST_VALUES in self.ready_made:
            latest = self.ready_made[LATEST_VALUES][self.positions, None]
            X[:, lags] = np.where(np.isnan(X[:, lags]) & ~is_absent(latest), latest, X[:, lags])
        return X

    def texts(self) -> dict[str, NDArray]:
        return {name: np.asarray(values)[self.positions] for name, values in self.text.items()}

    def as_given(self) -> Any:
        assert self.given is not None
        return _safe_indexing(self.given.X, self.positions)

    def fit_params(self) -> dict[str, Any]:
        """`params` for these rows. Only a value with an entry per row is cut."""
        return {
            name: _safe_indexing(value, self.positions) if is_per_row(value, len(self.X)) else value
            for name, value in self.params.items()
        }

    def only(self, columns: Ints) -> Self:
        features = tuple(self.features[column] for column in columns)
        return self.with_columns(self.X[np.ix_(self.positions, columns)], features)

    def with_columns(self, X: Any, features: tuple[Feature, ...]) -> Self:
        """The same rows and text, with the columns that a step made of them."""
        return type(self)(X, features, self.texts())


def ready_made_in(roles: Mapping[str, NDArray]) -> dict[str, NDArray]:
    return {name: values for name, values in roles.items() if name.startswith(PREDICTION_ARRAY)}


def is_per_row(value: Any, n_rows: int) -> bool:
    """Whether `cross_validate` would split this value of `params`."""
    if hasattr(value, "shape"):
        return tuple(value.shape[:1]) == (n_rows,)
    return isinstance(value, list | tuple) and len(value) == n_rows
