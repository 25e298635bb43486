"""A model's predicted classes, numbers and probabilities, from the columns of a table."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.domain import Floats, Ints
from foldwise.errors import InputError, suggest
from foldwise.frames import STR
from foldwise.imported import columns as checked
from foldwise.read.cells.labels import respell

ScoreKind = Literal["prob", "score"]
_KINDS: tuple[ScoreKind, ...] = ("prob", "score")
_ROUNDING = 0.005  # per class, so that two decimals are enough


class Predicted(NamedTuple):
    predicted: NDArray
    scores: Floats | None = None
    score_kind: ScoreKind | None = None


def spelled_as(cells: pd.Series, classes: Sequence[str]) -> pd.Series:
    """Spell the cells as the classes are: one tool writes 1, another 1.0 and a third True."""
    respelled = respell(cells.astype(STR).astype("category"), classes, loosely=True)
    return respelled.astype(STR).rename(cells.name).set_axis(cells.index)


def class_codes(cells: pd.Series, classes: Sequence[str]) -> Ints:
    labels = spelled_as(checked.filled(cells), classes)
    codes = pd.Index(classes).get_indexer(labels)
    if (codes < 0).any():
        first = int(codes.argmin())
        raise InputError(
            f"Column {cells.name!r} has {labels.iloc[first]!r} in row {cells.index[first] + 1}, "
            f"which is not a class. {suggest(labels.iloc[first], classes)}"
        )
    return codes


def score_columns(frame: pd.DataFrame) -> tuple[ScoreKind | None, dict[str, str]]:
    """The columns `prob_<class>`, or else `score_<class>`, that hold anything, by class."""
    for kind in _KINDS:
        named = [name for name in frame if str(name).lower().startswith(f"{kind}_")]
        if by_class := {name[len(kind) + 1 :]: name for name in named if frame[name].count()}:
            return kind, by_class
    return None, {}


def class_scores(frame: pd.DataFrame, classes: Sequence[str]) -> Predicted | None:
    """A column per class, and the class that scores highest. Of two classes, one is enough."""
    kind, named = score_columns(frame)
    if kind is None:
        return None
    labels = spelled_as(pd.Series(list(named)), classes)
    columns = dict(zip(labels, named.values(), strict=True))
    if unknown := [label for label in columns if label not in classes]:
        raise InputError(
            f"Column {columns[unknown[0]]!r} names no class. {suggest(unknown[0], classes)}"
        )
    if len(classes) == 2 and len(columns) == 1:
        [(label, name)] = columns.items()
        return of_one_class(frame[name], classes.index(label), kind)
    if absent := [label for label in classes if label not in columns]:
        raise InputError(f"There is no column '{kind}_{absent[0]}'. Give one for every class.")
    scores = np.column_stack([_values(frame[columns[label]], kind) for label in classes])
    if kind == "prob":
        sums = scores.sum(axis=1, keepdims=True)
        if (wrong := np.abs(sums[:, 0] - 1) > _ROUNDING * len(classes) + 1e-9).any():
            raise InputError(
                f"The probabilities in row {frame.index[wrong.argmax()] + 1} add up to "
                f"{sums[wrong.argmax(), 0]:.4g}. They must add up to 1."
            )
        scores = np.where(np.abs(sums - 1) > 1e-6, scores / sums, scores)
    return Predicted(scores.argmax(axis=1), scores, kind)


def of_one_class(column: pd.Series, label: int, kind: ScoreKind = "prob") -> Predicted:
    values = _values(column, kind)
    other = 1 - values if kind == "prob" else -values
    scores = np.column_stack([other, values] if label else [values, other])
    return Predicted(scores.argmax(axis=1), scores, kind)


def _values(column: pd.Series, kind: ScoreKind) -> Floats:
    values = checked.numbers(checked.filled(column))
    if kind == "prob" and (wrong := (values < 0) | (values > 1)).any():
        raise InputError(
            f"Column {column.name!r} has {values[wrong.argmax()]:g} in row "
            f"{column.index[wrong.argmax()] + 1}. A probability lies between 0 and 1."
        )
    return values
