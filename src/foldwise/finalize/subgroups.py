"""The run's subgroups: what a card keeps of them, and a saved model's scores within them."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from foldwise.compare.context import context_of
from foldwise.compare.drop import DROP_COLUMNS, drop_of
from foldwise.compare.records import Record, records
from foldwise.compare.subgroups.levels import OTHERS, levels_of
from foldwise.compare.subgroups.table import subgroup_table
from foldwise.config.designs import MAIN
from foldwise.domain import Predictions
from foldwise.finalize.card import Card, Subgroups
from foldwise.read.raw import match_name
from foldwise.score import Evaluation

_ENDS = ("estimate", "lower", "upper")


def for_card(columns: pd.DataFrame, estimates: Sequence[Record]) -> dict[str, Subgroups]:
    """`estimates` are the model's rows of `tables/subgroups`, for the primary metric."""
    return {
        str(name): Subgroups(
            estimates={
                row["level"]: {end: row[end] for end in _ENDS}
                for row in estimates
                if row["column"] == name and row["level"] != OTHERS  # which others differ by data
            },
            ranges=_ranges(column),
        )
        for name, column in columns.items()
    }


def scores_by_subgroup(
    card: Card, evaluation: Evaluation, predictions: Predictions, frame: pd.DataFrame
) -> Record:
    """The primary metric in each of the `levels`, and the columns that are `absent`."""
    found = {name: match_name(name, frame) for name in card.subgroups}
    columns = pd.DataFrame(
        {
            name: _in_ranges(frame[given], card.subgroups[name].ranges)
            for name, given in found.items()
            if given is not None
        }
    )
    absent = [name for name in card.subgroups if name not in columns]
    if columns.empty:
        return {"levels": [], "absent": absent}
    name, metric = next(iter(evaluation.metrics.items()))
    evaluation = replace(evaluation, metrics={name: metric})
    # An untested row may stand for the training rows, and needs a level too.
    columns = columns.iloc[np.arange(len(evaluation.rows.y)) % len(columns)]
    context, levels = context_of(evaluation), []
    for row in records(subgroup_table(evaluation, card.model, {MAIN: predictions}, columns)):
        before = card.subgroups[row["column"]].estimates.get(row["level"])
        drop = drop_of(context, name, {} if metric.is_total() else before or {}, row)
        levels.append(
            {key: row[key] for key in ("column", "level", "rows", *_ENDS, "note")}
            | {"development": before}
            | {key: None if np.isnan(drop[key]) else drop[key] for key in DROP_COLUMNS}
        )
    return {"levels": levels, "absent": absent}


def _ranges(column: pd.Series) -> dict[str, float]:
    if not is_numeric_dtype(column):
        return {}
    names, of_row = levels_of(column)
    highest = column.groupby(of_row).max().dropna()
    is_cut = len(highest) < column.nunique()
    return {names[level]: float(value) for level, value in highest.items()} if is_cut else {}


def _in_ranges(column: pd.Series, ranges: dict[str, float]) -> pd.Series:
    if not (ranges and is_numeric_dtype(column)):
        return column
    edges = [-inf, *sorted(ranges.values())[:-1], inf]
    return pd.cut(column.astype(float), edges, labels=sorted(ranges, key=ranges.__getitem__))
