"""One model's metrics within each level of some columns, and each level against the rest."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from foldwise.compare.adjust import adjust
from foldwise.compare.subgroups_jackknife import (
    FEWEST_GROUPS,
    FEWEST_ROWS,
    LevelEstimates,
    LevelJackknife,
)
from foldwise.compare.subgroups_levels import levels_of
from foldwise.config.designs import MAIN
from foldwise.domain import Floats, Predictions
from foldwise.frames import STR
from foldwise.score import Evaluation, Metric
from foldwise.score.evidence import missing_input
from foldwise.score.layout import Layout

# The jackknife sees the luck of the test rows. That of the training rows adds to it.
_FOR_TRAINING = 1.5

_TEXT = ("dataset", "model", "metric", "column", "level")
_TEST = ("rest", "difference", "difference_lower", "difference_upper", "p_value")
COLUMNS: dict[str, Any] = {
    **dict.fromkeys(_TEXT, STR),
    "rows": "Int64",
    **dict.fromkeys(("estimate", "lower", "upper"), "float64"),
    "note": STR,
    **dict.fromkeys((*_TEST, "p_adjusted"), "float64"),
    "worse": "boolean",
}


@np.errstate(over="ignore", invalid="ignore")  # a diverged model's figures become null
def subgroup_table(
    evaluation: Evaluation, model: str, predictions: Predictions, columns: pd.DataFrame
) -> pd.DataFrame:
    """From the main splits' predictions. `columns` has a row for each of the dataset's rows."""
    layout = Layout(evaluation.rows, evaluation.partitions[MAIN], predictions, evaluation.seed)
    inflation = _FOR_TRAINING if layout.folds.count > 1 else 1.0
    is_temporal = evaluation.resampling.scheme == "temporal"
    levels = {str(name): levels_of(column) for name, column in columns.items()}
    jackknives = [LevelJackknife(layout, one, is_temporal, inflation) for one in levels.values()]
    is_flat, comparison = _scores_are_flat(layout), evaluation.comparison
    alpha = 1 - comparison.confidence

    parts: list[dict[str, Any]] = []
    for name, metric in evaluation.metrics.items():
        lack, of_metric = missing_input(metric, layout), []
        for (column, (names, _)), jackknife in zip(levels.items(), jackknives, strict=True):
            part = {"metric": name, "column": column, "level": names, "rows": jackknife.rows}
            if lack:
                of_metric.append(part | {"note": lack})
                continue
            found = jackknife.estimates(metric, comparison.confidence, is_flat)
            of_metric.append(
                part
                | {"estimate": found.estimate, "lower": found.lower, "upper": found.upper}
                | {"note": _notes(metric, found, jackknife)}
                | _against_the_rest(found, jackknife.sizes, alpha)
            )
        if not lack:
            _flag(of_metric, metric, comparison.adjust, alpha)
        parts += of_metric
    return _table([{"dataset": evaluation.dataset, "model": model, **part} for part in parts])


def _against_the_rest(found: LevelEstimates, sizes: Floats, alpha: float) -> dict[str, Floats]:
    """The rest is the mean of the other levels' estimates, by their rows or weight.

    Scoring their rows together would credit an AUC or R² for the differences between levels.
    Each level's error is taken from the side of its interval that faces the other (Zou's MOVER).
    """
    figures = {name: np.full(len(sizes), np.nan) for name in _TEST}
    known = np.flatnonzero(np.isfinite(found.upper - found.lower))
    if len(known) < 2:
        return figures
    estimate, df = found.estimate[known], found.df[known]
    quantile = -special.stdtrit(df, alpha / 2)
    below = (estimate - found.lower[known]) / quantile
    above = (found.upper[known] - estimate) / quantile
    own = np.eye(len(known))
    others = (1 - own) * sizes[known]
    others /= others.sum(1, keepdims=True)
    difference = estimate - others @ estimate
    correlation = found.correlation[np.ix_(known, known)]

    def error_and_df(terms: Floats) -> tuple[Floats, Floats]:
        variance = np.maximum(((terms @ correlation) * terms).sum(1), 0)
        if (correlation != own).any():  # the same bundles serve all levels
            return np.sqrt(variance), np.minimum(df, others @ df)
        return np.sqrt(variance), variance**2 / (terms**4 / df).sum(1)

    down, up = (
        error_and_df(own * below - others * above),
        error_and_df(own * above - others * below),
    )
    error, freedom = np.where(difference > 0, down, up)
    with np.errstate(divide="ignore"):
        statistic = np.where(difference == 0, 0, np.abs(difference) / error)
    values = (
        estimate - difference,
        difference,
        difference + special.stdtrit(down[1], alpha / 2) * down[0],
        difference - special.stdtrit(up[1], alpha / 2) * up[0],
        2 * special.stdtr(freedom, -statistic),
    )
    for name, value in zip(_TEST, values, strict=True):
        figures[name][known] = value
    return figures


def _flag(parts: list[dict[str, Any]], metric: Metric, method: str, alpha: float) -> None:
    """Adjust over all columns and levels. The two levels of a column make one test."""
    tested = [np.flatnonzero(~np.isnan(part["p_value"])) for part in parts]
    tests = [
        part["p_value"][levels[:1] if len(levels) == 2 else levels]
        for part, levels in zip(parts, tested, strict=True)
    ]
    ends = np.cumsum([len(one) for one in tests])
    adjusted = np.split(adjust(np.concatenate(tests), method), ends[:-1])
    for part, levels, p_values in zip(parts, tested, adjusted, strict=True):
        part["p_adjusted"], part["worse"] = np.full((2, len(part["level"])), np.nan)
        part["p_adjusted"][levels] = p_values
        is_behind = metric.merit(part["estimate"]) < metric.merit(part["rest"])
        part["worse"][levels] = is_behind[levels] & (p_values < alpha)


def _notes(metric: Metric, found: LevelEstimates, jackknife: LevelJackknife) -> list[str | None]:
    def note(level: int) -> str | None:
        if not jackknife.rows[level]:
            return "No test row has this level."
        if np.isnan(found.estimate[level]):
            return f"Undefined: {metric.why_undefined()}."
        if jackknife.rows[level] < FEWEST_ROWS:
            return f"An interval needs at least {FEWEST_ROWS} test rows."
        if jackknife.has_too_few[level]:
            return f"An interval needs rows from at least {FEWEST_GROUPS} groups or periods."
        if not np.isfinite(found.upper[level] - found.lower[level]):
            return "No interval: the score never varies, or rests on too few rows."
        if jackknife.is_within_groups:
            return "The level is one group: the interval is for more rows of that group."
        return None

    return [note(level) for level in range(jackknife.n_levels)]


def _scores_are_flat(layout: Layout) -> bool:
    """As the baseline's are: the same for all rows of a split."""
    scores, in_one_split = layout.predictions.scores, np.diff(layout.folds.of_row) == 0
    if scores is None or not in_one_split.any():
        return False
    return not any(np.diff(column)[in_one_split].any() for column in scores.T)


def _table(parts: list[dict[str, Any]]) -> pd.DataFrame:
    columns = {}
    for name, dtype in COLUMNS.items():
        pieces = [np.empty(len(part["level"]), object if dtype is STR else float) for part in parts]
        for piece, part in zip(pieces, parts, strict=True):
            piece[:] = part.get(name)
        values = np.concatenate(pieces)
        if dtype is not STR:
            values[np.isinf(values)] = np.nan
        columns[name] = pd.array(values, dtype=dtype)
    return pd.DataFrame(columns)
