"""What a classifier gets whichever metrics are asked for."""

from typing import NamedTuple

import numpy as np

from foldwise.domain import Floats, Ints
from foldwise.score.metrics import METRICS
from foldwise.score.samples.layout import Layout
from foldwise.score.samples.sample import defined_mean, ratio
from foldwise.score.summaries.evidence import counts_in_one_repeat


class Confusion(NamedTuple):
    counts: tuple[int, int] | None  # right and tested rows in one repeat, if all count alike
    cells: Ints  # actual x classes + predicted, for the cells of the confusion matrix in use
    mean_counts: Floats
    per_class: Floats  # rows of support, precision, recall and f1


def confusion_of(layout: Layout) -> Confusion:
    n_classes = layout.by_repeat.n_classes
    totals = np.bincount(layout.actual * n_classes + layout.predicted, layout.weights)
    cells = np.flatnonzero(totals)
    correct, actual, predicted = layout.by_pool.counts
    support = actual.sum(0) / layout.repeats.count
    shares = ((correct, predicted), (correct, actual), (2 * correct, actual + predicted))
    return Confusion(
        counts_in_one_repeat(METRICS["accuracy"], layout) if layout.weights is None else None,
        cells,
        totals[cells] / layout.repeats.count,
        np.array([support, *(defined_mean(ratio(*share), 0) for share in shares)]),
    )
