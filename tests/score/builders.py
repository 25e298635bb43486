"""Evaluations on the library's own splits, with made-up predictions."""

import numpy as np

from foldwise.config.comparison import Comparison
from foldwise.config.designs import designs_for
from foldwise.config.resampling import Resampling
from foldwise.domain import Predictions, Rows
from foldwise.score import Evaluation, available_metrics, metrics_for, primary_reason, summarise
from foldwise.split import partition, size_of

HOLDOUT = {"scheme": "holdout", "repeats": 1}


def random_rows(n, n_classes=2, seed=0, **more):
    random = np.random.default_rng(seed)
    if not n_classes:
        return Rows("regression", random.normal(5, 2, n), roles=more)
    y = random.permutation(np.arange(n) % n_classes)
    classes = tuple(f"c{code}" for code in range(n_classes))
    return Rows("classification", y, classes, 1 if n_classes == 2 else None, roles=more)


def evaluation_of(rows, metrics=None, comparison=None, curve=(), **options):
    resampling, comparison = Resampling(**options), Comparison(**(comparison or {}))
    designs = designs_for(resampling, comparison, curve, size_of(rows))
    partitions = {
        design.name: [partition(rows, resampling, 0, design, r) for r in range(design.repeats)]
        for design in designs
    }
    if metrics == "all":
        metrics = list(available_metrics(None, rows))
    chosen, reason = metrics_for(metrics, rows), primary_reason(metrics, rows)
    return Evaluation("data", rows, resampling, comparison, 0, chosen, designs, partitions, reason)


def predict(evaluation, skill=1.0, seed=0):
    """Noise that is partly the row's own, plus `skill` for the truth. Scores have ties."""
    random, rows = np.random.default_rng([seed, 1]), evaluation.rows
    width = len(rows.classes or "y")
    of_row = random.normal(size=(len(rows.y), width))
    predictions = {}
    for design, partitions in evaluation.partitions.items():
        cells = [
            (repeat, fold, row)
            for repeat, splits in enumerate(partitions)
            for fold in range(splits.n_folds)
            for row in splits.test(fold)
        ]
        repeat, fold, row = np.array(cells, dtype=np.int32).T
        noise = of_row[row] + 0.4 * random.normal(size=(len(row), width))
        if rows.classes is None:
            predictions[design] = Predictions(repeat, fold, row, rows.y[row] + noise[:, 0] / skill)
            continue
        odds = np.exp(np.round(noise + skill * np.eye(width)[rows.y[row]], 1))
        chances = np.round(odds / odds.sum(1, keepdims=True), 12)
        predictions[design] = Predictions(repeat, fold, row, chances.argmax(1), chances, "prob")
    return predictions


def summaries_of(evaluation, **skills):
    return [
        summarise(evaluation, model, predict(evaluation, skill, seed))
        for seed, (model, skill) in enumerate(skills.items())
    ]
