"""What stratification keeps alike in all folds."""

import numpy as np

from foldwise.domain import Ints, Rows

_MOST_BINS = 10
_FEWEST_ROWS_PER_BIN = 10


def strata_of(rows: Rows, stratify: bool) -> Ints:
    """Each row's stratum, in 16 bits, which NumPy sorts in linear time."""
    strata = rows.task_type.strata(rows) if stratify else np.zeros(len(rows.y))
    return strata.astype(np.uint16)


def quantile_bins(rows: Rows) -> Ints:
    n = len(rows.y)
    bins = max(1, min(_MOST_BINS, n // _FEWEST_ROWS_PER_BIN))
    edges = np.sort(rows.y)[np.arange(1, bins) * n // bins]
    # Both sides, so that a much-repeated value (many zeros, say) is not pooled with its neighbours.
    repeated = edges[1:][edges[1:] == edges[:-1]]
    return np.searchsorted(edges, rows.y, side="right") + np.searchsorted(repeated, rows.y)


def rarest_stratum(strata: Ints, groups: Ints) -> Ints:
    """Per group, the rarest stratum that it holds, as a rank: that is the one to spread."""
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable")).astype(np.uint16)
    rarest = np.full(int(groups.max()) + 1, len(rarity) - 1, np.uint16)
    np.minimum.at(rarest, groups, rarity[strata])
    return rarest
