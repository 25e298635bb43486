"""`X`, the labels and the splits, just as they were given."""

import hashlib
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.domain import Check, Ints, Partition
from foldwise.errors import InputError
from foldwise.saved_names import unpickle

INDEX_PREFIX = "index:"  # of the stored table's columns that hold the frame's index


@dataclass
class Given:
    """What a table cannot hold of `evaluate(X, y, ...)`. In its file, `X` and `params` follow."""

    y: NDArray  # coded like Rows.y
    labels: NDArray | None = None  # the user's label for each class
    positive: int | None = None
    partitions: list[Partition] | None = None  # None where foldwise makes the splits
    index: pd.DataFrame = field(default_factory=pd.DataFrame)  # no columns for the default index
    checks: list[Check] = field(default_factory=list)

    def pickled_with(self, X: Any, params: dict[str, Any]) -> bytes:
        try:
            return pickle.dumps(self) + cloudpickle.dumps(X) + cloudpickle.dumps(params)
        except Exception as error:  # pickling runs the user's code
            raise InputError(
                f"X or `params` cannot be sent to the jobs: {error}. Give plain values."
            ) from error


@dataclass(frozen=True)
class FitArguments:
    """What estimator objects are fitted with, in place of the encoded table."""

    X: Any
    labels: NDArray | None = None  # the user's own for each class
    params: dict[str, Any] = field(default_factory=dict)


def load_given(path: Path) -> tuple[Given, FitArguments]:
    with path.open("rb") as file:
        given, X = unpickle(file), unpickle(file)
        params = unpickle(file) if file.peek(1) else {}  # format 2 had none
    return given, FitArguments(X, given.labels, params)


def given_digest(path: Path) -> str:
    """Hash what fits depend on in the file: `X`, `params`, the labels and the splits."""
    with path.open("rb") as file:
        given = unpickle(file)
        digest = hashlib.file_digest(file, "sha256")
    splits = [(p.test_fold, p.first_train, p.trains) for p in given.partitions or ()]
    digest.update(pickle.dumps([given.labels, splits], 5))
    return digest.hexdigest()


def class_name(label: Any) -> str:
    """A label as the tables spell it. 1.0 is the same class as 1."""
    is_whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if is_whole else label)


def as_frame(X: Any) -> pd.DataFrame | None:
    """`X` as a table with text for names, or None if it is not a matrix or a single column."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        return X.set_axis(list(map(str, X.columns)), axis=1)
    try:
        values = X.toarray() if hasattr(X, "toarray") else _as_array(X)
    except ValueError:  # rows of different lengths
        return None
    if values.ndim not in (1, 2):
        return None
    return pd.DataFrame(values).infer_objects().add_prefix("x")


def _as_array(X: Any) -> NDArray:
    # NumPy would turn the numbers of a list that also holds text into text.
    return np.array(X, object) if isinstance(X, Sequence) else np.asarray(X)


def shuffled(X: Any, column: str, order: Ints) -> Any:
    """A copy of `X` in which the column that `as_frame` calls so has its rows in this order."""
    if hasattr(X, "with_columns"):  # Polars
        return X.with_columns(X[column].gather(order))
    if isinstance(X, pd.DataFrame):
        position, changed = list(map(str, X.columns)).index(column), X.copy()
        changed.isetitem(position, X.iloc[:, position].array.take(order))
        return changed
    position = int(column.removeprefix("x"))
    if hasattr(X, "tolil"):
        changed = X.tolil(copy=True)
        changed[:, [position]] = changed[:, [position]][order]
        return changed.asformat(X.format)
    changed = _as_array(X).copy()
    if changed.ndim == 1:
        return changed[order]
    changed[:, position] = changed[order, position]
    return changed


def index_checks(arguments: Mapping[str, Any]) -> list[Check]:
    """A caution for each pandas object that has the index of the first in another order."""
    indexes = {n: v.index for n, v in arguments.items() if isinstance(v, pd.Series | pd.DataFrame)}
    checks = []
    for (first, index), (name, other) in product([*indexes.items()][:1], indexes.items()):
        is_same_set = len(other) == len(index) and index.nlevels == other.nlevels
        if (
            is_same_set
            and not other.equals(index)
            and other.isin(index).all()
            and index.isin(other).all()
        ):
            message = (
                f"{first} and {name} have the same index in different orders, and rows are paired "
                f"by position. To pair them by the index, give {name}.loc[{first}.index]. If "
                f"their positions are right, give {name}.to_numpy()."
            )
            checks.append(Check("index_order", None, message, undermines=True))
    return checks
