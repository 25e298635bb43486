"""A final model's metrics on one labelled test set."""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.config.comparison import Comparison
from foldwise.domain import Rows
from foldwise.explain.external import on_one_test_set, score_test_set
from foldwise.finalize.card import Card
from foldwise.fit.fitted import Prediction
from foldwise.score import metrics_for

_NEEDING_TRAINING_MEAN = ("rrse_train", "rae_train")


def scores_on(card: Card, specs: list[Any], rows: Rows, found: Prediction) -> pd.DataFrame:
    # Older cards name their metrics only in the estimates, and hold no training mean.
    named = [row["metric"] for row in card.estimates if row["metric"] not in _NEEDING_TRAINING_MEAN]
    metrics = metrics_for(specs or named, rows, card.costs)
    mean = card.training_mean
    trained_on = None if mean is None else Rows(card.task, np.array([mean]))
    comparison = Comparison.model_validate({"confidence": card.confidence})
    evaluation = on_one_test_set(card.dataset, rows, metrics, comparison, card.seed, trained_on)
    table = score_test_set(evaluation, found).reset_index(drop=True)
    table.insert(table.columns.get_loc("note"), "rows", len(rows.y))
    return table
