"""The config's costs of mistakes, matched to a dataset's classes."""

from collections.abc import Mapping, Sequence

import numpy as np

from foldwise.domain import Floats
from foldwise.errors import KeyedError
from foldwise.read.cells.labels import find_class


def cost_matrix(costs: Mapping[str, Mapping[str, float]], classes: Sequence[str]) -> Floats:
    """A row per actual class and a column per predicted one. Other mistakes cost 1."""
    matrix = 1 - np.eye(len(classes))
    seen = set()
    for actual, row in costs.items():
        i = find_class(actual, classes, "costs")
        for predicted, cost in row.items():
            j = find_class(predicted, classes, "costs")
            if (i, j) in seen:
                raise KeyedError(
                    f"The cost of predicting {classes[j]!r} for {classes[i]!r} is given twice. "
                    "Remove one.",
                    "costs",
                )
            seen.add((i, j))
            matrix[i, j] = cost
    return matrix
