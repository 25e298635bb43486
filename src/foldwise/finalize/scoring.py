"""A final model's metrics on one labelled test set."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.checks.shift import moved_columns
from foldwise.config.comparison import Comparison
from foldwise.domain import Floats, Rows
from foldwise.errors import InputError
from foldwise.explain.coverage import coverage_of
from foldwise.explain.external import (
    against_development,
    as_one_split,
    on_one_test_set,
    score_test_set,
)
from foldwise.explain.overlap import repeated_rows
from foldwise.finalize.card import Card
from foldwise.finalize.refit import training_data
from foldwise.fit.fitted import Prediction
from foldwise.read import Schema
from foldwise.score import metrics_for

_NEEDING_TRAINING_MEAN = ("rrse_train", "rae_train")


def scores_on(card: Card, specs: list[Any], rows: Rows, prediction: Prediction) -> pd.DataFrame:
    # Older cards name their metrics only in the estimates, and hold no training mean.
    named = [row["metric"] for row in card.estimates if row["metric"] not in _NEEDING_TRAINING_MEAN]
    metrics = metrics_for(specs or named, rows, card.costs)
    mean = card.training_mean
    trained_on = None if mean is None else Rows(card.task, np.array([mean]))
    comparison = Comparison.model_validate({"confidence": card.confidence})
    evaluation = on_one_test_set(card.dataset, rows, metrics, comparison, card.seed, trained_on)
    table = score_test_set(evaluation, prediction).reset_index(drop=True)
    before = {row["metric"]: row["estimate"] for row in card.estimates}
    development = np.array([before.get(name) for name in table["metric"]], float)
    pairs = zip(development, table.to_dict("records"), strict=True)
    compared = pd.DataFrame(
        against_development(metrics[new["metric"]], old, new) for old, new in pairs
    )
    drop, table["note"] = compared["drop"], compared["note"].astype(table["note"].dtype)
    for column, values in {"development": development, "drop": drop, "rows": len(rows.y)}.items():
        table.insert(table.columns.get_loc("note"), column, values)
    table.attrs["shares"] = [name for name, metric in metrics.items() if metric.is_share]
    if "lower" in prediction.columns:
        level = {"level": card.prediction_interval}
        table.attrs["prediction_interval"] = level | coverage_of(rows, as_one_split(prediction))
    return table


def against_training(path: Path, card: Card, X: Floats, rows: Rows) -> list[dict[str, Any]] | None:
    """How far each column moved, or None without the training data. Warns of training rows."""
    try:
        trained = training_data(path, card)
    except InputError:  # a model may be shared without its data
        return None
    if repeated := repeated_rows(trained.X, trained.rows, X, rows):
        warnings.warn(
            f"The data has rows that the model was trained on ({repeated:,} of {len(X):,}), so "
            "its scores are too good. Remove those rows.",
            stacklevel=3,
        )
    shifts = moved_columns(trained.X, X, Schema.model_validate(card.columns))
    return [asdict(shift) for shift in shifts]
