"""Checking the columns of a table of results that were made elsewhere."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from foldwise.compare.context import rope_for
from foldwise.config.comparison import Comparison
from foldwise.domain import Floats
from foldwise.errors import InputError, suggest
from foldwise.frames import STR
from foldwise.score.metrics import Metric, Scale
from foldwise.score.names import usual_name

_MOST_MODELS = 100
_UNNAMED_METRIC = "score"


def require(frame: pd.DataFrame, columns: Iterable[str]) -> None:
    if frame.empty:
        raise InputError("The table has no rows.")
    problems = [
        f"There is no column {name!r}. {suggest(name, map(str, frame.columns))}"
        for name in columns
        if name not in frame
    ]
    if problems:
        raise InputError(*problems)


def check_models(models: Sequence[str]) -> None:
    if not 1 <= len(models) <= _MOST_MODELS:
        raise InputError(
            f"The table has {len(models):,} models, and 1 to {_MOST_MODELS} can be compared. "
            "Give each model a column, and choose among many with --models."
        )


def chosen(present: Iterable[str], wanted: Sequence[str] | None, kind: str) -> list[str]:
    """The names that are asked for, or else all."""
    names = list(dict.fromkeys(present))
    for name in wanted or ():
        if name not in names:
            raise InputError(f"The table has no {kind} {name!r}. {suggest(name, names)}")
    return list(dict.fromkeys(wanted or names))


def filled(column: pd.Series) -> pd.Series:
    if column.isna().any():
        row = column.isna().idxmax() + 1
        raise InputError(f"Column {column.name!r} is empty in row {row}. Fill or remove that row.")
    return column


def numbers(column: pd.Series) -> Floats:
    values = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    wrong = ~np.isfinite(values) & column.notna().to_numpy()
    if wrong.any():
        raise InputError(
            f"Column {column.name!r} must hold numbers, but row "
            f"{column.index[wrong.argmax()] + 1} has {str(column.iloc[wrong.argmax()])!r}. "
            "Correct it, or choose the models with --models."
        )
    return values


def select(
    frame: pd.DataFrame, dataset: str, models: Sequence[str] | None, metrics: Sequence[str] | None
) -> pd.DataFrame:
    """The rows asked for, in that order, with a dataset, a model and a metric as text."""
    unsaid = {"dataset": dataset, "metric": metrics[0] if metrics else _UNNAMED_METRIC}
    frame = frame.assign(**{key: name for key, name in unsaid.items() if key not in frame})
    frame = frame.assign(**{k: filled(frame[k]).astype(STR) for k in (*unsaid, "model")})
    spellings = {usual_name(name): name for name in frame["metric"].unique()}
    present = set(frame["metric"])
    metrics = [name if name in present else spellings.get(name, name) for name in metrics or ()]
    for key, wanted in (("model", models), ("metric", metrics)):
        order = pd.Index(chosen(frame[key].unique(), wanted, key)).get_indexer(frame[key])
        frame = frame.iloc[np.argsort(order, kind="stable")[(order < 0).sum() :]]
    check_models(list(frame["model"].unique()))
    return frame


def ropes(scales: dict[str, Scale], comparison: Comparison) -> dict[str, float]:
    """Each metric's ROPE. The default holds only where the values are on the usual scale."""
    return {
        name: rope_for(name, scale, comparison)
        if isinstance(scale, Metric)
        else comparison.rope.get(name, 0)
        for name, scale in scales.items()
    }
