"""Rows of a test set that the model was trained on."""

import pandas as pd
from scipy import special

from foldwise.domain import Floats, Rows

_CHANCE = 0.001


def repeated_rows(X: Floats, rows: Rows, X_new: Floats, new_rows: Rows) -> int:
    """How many are development rows too, unless those have twins about as often themselves."""
    known, new = (
        pd.util.hash_pandas_object(pd.DataFrame(matrix, copy=False).assign(y=y * 1.0), index=False)
        for matrix, y in ((X, rows.y), (X_new, new_rows.y))
    )
    count = int(new.isin(known).sum())
    by_chance = (known.duplicated(keep=False).sum() + 3) / len(known)
    is_chance = not count or special.bdtrc(count - 1, len(new), min(by_chance, 1)) > _CHANCE
    return 0 if is_chance else count
