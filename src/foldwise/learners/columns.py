"""A column-wise view of the encoded matrix, for learners that search for tests on it."""

from collections.abc import Sequence

import numpy as np

from foldwise.domain import Feature, Floats

_BLOCK_CELLS = 2**17


def column_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Groups of columns to work on at once: all of a small table, few of a large one."""
    step = max(_BLOCK_CELLS // n_rows, 1)
    return [slice(start, start + step) for start in range(0, n_columns, step)]


def known_values(X: Floats, features: Sequence[Feature]) -> Floats:
    """A copy with one row per column, in which a code that names no level is missing."""
    columns = X.T.copy()
    for column, feature in zip(columns, features, strict=True):
        if feature.levels is not None:
            column[(column < 0) | (column >= len(feature.levels))] = np.nan
    return columns
