"""Comparing predictions that were made elsewhere: on one test set, or cross-validated."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from foldwise.compare.columns import build_table
from foldwise.compare.dataset import compare_dataset
from foldwise.config.comparison import Comparison
from foldwise.config.designs import MAIN, Design
from foldwise.config.resampling import Resampling
from foldwise.domain import Partition, Predictions, Rows, Task
from foldwise.imported.predictions_table import PredictionsTable
from foldwise.score import METRICS, Evaluation, check_evaluation, summarise
from foldwise.score.choice import metrics_for


@dataclass(frozen=True)
class ImportedPredictions:
    rows: Rows
    partitions: list[Partition]
    by_model: dict[str, Predictions]
    has_only_probabilities: bool
    warnings: list[str] = field(default_factory=list)

    @property
    def scheme(self) -> str:
        n_folds = self.partitions[0].n_folds
        if len(self.partitions) > 1:
            return "kfold" if n_folds > 1 else "holdout"
        return "loo" if n_folds == len(self.rows.y) else "predefined"


def import_predictions(
    frame: pd.DataFrame,
    models: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    actual: str = "actual",
    task: Task | None = None,
    positive: str | None = None,
    text: pd.DataFrame | None = None,
) -> ImportedPredictions:
    """From a column of actual values, and a column for each model or a column `model`.

    `text` holds the same cells as the file spells them, from which classes are taken.
    """
    frame = frame.reset_index(drop=True)
    table = PredictionsTable(frame, frame if text is None else text, actual, models)
    rows, values = table.values(task, metrics, positive)
    repeat, fold, row = table.splits()
    first = np.unique(row, return_index=True)[1]
    table.refuse_other_actuals(rows.y != rows.y[first][row])
    test_folds = np.full((repeat.max() + 1, len(first)), -1)
    test_folds[repeat, row] = fold
    # One test set has no training rows in the table.
    first_train = np.full(len(first), int(not repeat.any() and not fold.any()))
    order = np.lexsort((row, fold, repeat))
    return ImportedPredictions(
        rows.take(first),
        [Partition(folds, first_train) for folds in test_folds],
        {name: Predictions(repeat, fold, row, *own).take(order) for name, own in values.items()},
        table.has_only_probabilities,
        table.warnings,
    )


def judge_predictions(
    found: ImportedPredictions, dataset: str, comparison: Comparison, metrics: Sequence[str] | None
) -> dict[str, pd.DataFrame]:
    rows, partitions = found.rows, found.partitions
    if not metrics:
        scored = all(own.scores is not None for own in found.by_model.values())
        usual = [name for name, m in METRICS.items() if m.usual and m.suits(rows)]
        metrics = [name for name in usual if scored or METRICS[name].needs == "labels"]
        metrics = [*["roc_auc"] * found.has_only_probabilities, *metrics]
    settings = {"scheme": found.scheme, "repeats": len(partitions)}
    evaluation = Evaluation(
        dataset,
        rows,
        Resampling.model_validate(settings | {"folds": max(2, partitions[0].n_folds)}),
        comparison,
        0,
        metrics_for(list(dict.fromkeys(metrics)), rows),
        [Design(MAIN, len(partitions))],
        {MAIN: partitions},
        can_fit=False,
    )
    check_evaluation(evaluation)
    summaries = [summarise(evaluation, name, {MAIN: own}) for name, own in found.by_model.items()]
    tables = compare_dataset(evaluation, summaries)
    if found.scheme == "predefined" and evaluation.has_one_test_set:
        tables["scores"].loc[:, "n_train"] = pd.NA
    return with_warnings(tables, dataset, found.warnings)


def with_warnings(
    tables: dict[str, pd.DataFrame], dataset: str | None, warnings: Sequence[str]
) -> dict[str, pd.DataFrame]:
    rows = build_table("verdicts", [{"dataset": dataset, "kind": "warning", "text": warnings}])
    return tables | {"verdicts": pd.concat([tables["verdicts"], rows], ignore_index=True)}


def compare_predictions(
    frame: pd.DataFrame,
    dataset: str,
    comparison: Comparison,
    models: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
) -> dict[str, pd.DataFrame]:
    found = import_predictions(frame, models, metrics)
    return judge_predictions(found, dataset, comparison, metrics)
