"""Assigning rows, or whole groups, to folds that are alike in size and strata."""

import numpy as np

from foldwise.domain import Ints
from foldwise.split.chance import Chance
from foldwise.split.strata import rarest_stratum

_GROUPS_PLACED_SINGLY = 120
_WEIGHT_RESOLUTION = 16


def assign_folds(strata: Ints, groups: Ints | None, folds: int, chance: Chance) -> Ints:
    """Each row's fold. No fold is empty, given at least `folds` rows or groups."""
    if groups is None:
        return _in_turn(chance.order(strata), folds, chance)
    parcels = _merged_groups(strata, groups, folds, chance)
    n_strata = int(strata.max()) + 1
    cells = parcels.astype(np.int64) * n_strata + strata
    counts = np.bincount(cells, minlength=(int(parcels.max()) + 1) * n_strata)
    return _place(counts.reshape(-1, n_strata), folds, chance)[parcels]


def _in_turn(order: Ints, folds: int, chance: Chance) -> Ints:
    """Assign rows to the folds in turn, so that any stretch of `order` is spread evenly."""
    fold = np.empty(len(order), np.int32)
    fold[order] = chance.permutation(folds)[np.arange(len(order)) % folds]
    return fold


def _merged_groups(strata: Ints, groups: Ints, folds: int, chance: Chance) -> Ints:
    """Each row's parcel: a large group, or an even mix of small ones. It bounds `_place`'s loop."""
    sizes = np.bincount(groups)
    n_large = n_mixed = folds * -(-_GROUPS_PLACED_SINGLY // folds)
    if len(sizes) <= n_large + n_mixed:
        return groups
    by_size = chance.order(-sizes)
    large, small = by_size[:n_large], by_size[n_large:]
    order = np.argsort(rarest_stratum(strata, groups)[small], kind="stable")
    parcel = np.empty(len(sizes), np.int32)
    parcel[small] = _in_turn(order, n_mixed, chance)
    parcel[large] = n_mixed + np.arange(n_large)
    return parcel[groups]


def _place(counts: Ints, folds: int, chance: Chance) -> Ints:
    """Put each parcel where it adds least to the chi-square of the folds' strata and sizes.

    Whole numbers keep ties the same on every processor.
    """
    counts = np.column_stack([counts, counts.sum(axis=1)])
    totals = counts.sum(axis=0)
    weighted = counts * (_WEIGHT_RESOLUTION * totals[-1] // np.maximum(totals, 1))
    # Awkward parcels go first, but only roughly so, or every repeat would be the same.
    awkwardness = np.sqrt((weighted * counts).sum(axis=1)) * (0.5 + chance.uniform(len(counts)))
    loads = np.zeros((folds, counts.shape[1]), np.int64)
    fold_of = np.empty(len(counts), np.int32)
    order = np.argsort(-awkwardness, kind="stable")
    fold_of[order[:folds]] = np.arange(folds)
    loads += counts[order[:folds]]
    for parcel in order[folds:].tolist():
        fold_of[parcel] = fold = (loads @ weighted[parcel]).argmin()
        loads[fold] += counts[parcel]
    return chance.permutation(folds).astype(np.int32)[fold_of]
