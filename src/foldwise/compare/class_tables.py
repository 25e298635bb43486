"""One classifier's rows of the tables that only classification has."""

from collections.abc import Iterator

import numpy as np

from foldwise.compare.context import DatasetContext
from foldwise.compare.notes import join_notes
from foldwise.score import Summary
from foldwise.stats.binomial import METHODS, binomial_interval, normal_warning
from foldwise.tables import Part

_MOST_CLASSES_WITH_EMPTY_CELLS = 100


def binomial(context: DatasetContext, summary: Summary) -> Iterator[Part]:
    if summary.of_task.counts is None:
        return
    (successes, trials), confidence = summary.of_task.counts, context.comparison.confidence
    dependent = "Too narrow: the rows are not independent." if context.has_dependent_rows else None
    for method in METHODS:
        lower, upper = binomial_interval(successes, trials, confidence, method)
        warning = normal_warning(successes, trials) if method == "normal" else None
        yield {
            "method": method,
            "successes": successes,
            "trials": trials,
            "estimate": successes / trials,
            "lower": lower,
            "upper": upper,
            "confidence": confidence,
            "note": join_notes(dependent, warning),
        }


def confusion(context: DatasetContext, summary: Summary) -> Iterator[Part]:
    classes = np.array(context.classes, dtype=object)
    cells, counts = summary.of_task.cells, summary.of_task.mean_counts
    if len(classes) <= _MOST_CLASSES_WITH_EMPTY_CELLS:
        counts = np.bincount(cells, counts, len(classes) ** 2).astype(np.float64)
        cells = np.arange(len(counts))
    actual, predicted = np.divmod(cells, len(classes))
    yield {"actual": classes[actual], "predicted": classes[predicted], "mean_count": counts}


def per_class(context: DatasetContext, summary: Summary) -> Iterator[Part]:
    columns = ("support", "precision", "recall", "f1")
    figures = dict(zip(columns, summary.of_task.per_class, strict=True))
    yield {"class": list(context.classes or ()), **figures}
