"""Rows that are tested after a copy of them was trained on."""

from collections.abc import Iterator

import numpy as np
from pandas.util import hash_array

from foldwise.checks.inspection import Finding, Inspection
from foldwise.checks.remedies import GROUP
from foldwise.domain import Floats, Ints, Partition
from foldwise.wording import counted

_SHARE_THAT_MATTERS = 0.01
_SHARE_THAT_UNDERMINES = 0.05
_TIMES_CHANCE = 2
# The finaliser of SplitMix64.
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def duplicates(data: Inspection) -> Iterator[Finding]:
    """Rows alike in every feature and the target, beyond what few possible values explain."""
    _, copy_of, counts = np.unique(_hashes(data), return_inverse=True, return_counts=True)
    repeated = data.n - len(counts)
    if repeated == 0 or counts @ (counts - 1) / 2 <= _TIMES_CHANCE * _pairs_by_chance(data):
        return
    split = data.partitions[0]
    tested = int((split.test_fold >= 0).sum())
    seen = _tested_after_a_copy(split, copy_of, np.flatnonzero(counts[copy_of] > 1))
    if seen >= _SHARE_THAT_MATTERS * tested:
        yield Finding(
            None,
            f"The data has {counted(repeated, 'duplicate row')}, so {seen:,} of {tested:,} test "
            f"rows ({seen / tested:.1%}) have a copy among their training rows. So the scores of "
            "models that memorise are too good. Unless new data will repeat these rows too, "
            f"remove the copies, or name a column that they share as {GROUP}.",
            undermines=seen >= _SHARE_THAT_UNDERMINES * tested,
        )


def _hashes(data: Inspection) -> Ints:
    """64 bits per row. Two of a million unequal rows collide with a chance of 3 in 100 million."""
    hashes = np.empty(data.n, np.uint64)
    salts = _mix(np.arange(1, data.X.shape[1] + 2, dtype=np.uint64))
    for rows in data.blocks():
        block: Floats = np.column_stack([data.X[rows], data.rows.y[rows]])
        block += 0.0  # -0.0 becomes 0.0
        block[np.isnan(block)] = np.nan  # one pattern of bits for all
        hashes[rows] = _mix(block.view(np.uint64) + salts).sum(axis=1)
    for text in data.dataset.text.values():
        hashes = _mix(hashes + hash_array(text))
    return hashes


def _mix(bits: np.ndarray) -> np.ndarray:
    for shift, mixer in zip((30, 27), _MIXERS, strict=True):
        bits ^= bits >> np.uint64(shift)
        bits *= mixer
    return bits ^ (bits >> np.uint64(31))


def _pairs_by_chance(data: Inspection) -> float:
    """The pairs of rows with equal features that independent columns would give."""
    same = data.same_as_previous
    position = np.arange(1, same.shape[1] + 1)
    earlier_equals = position - np.maximum.accumulate(np.where(same, 0, position), axis=1)
    chances = earlier_equals.sum(axis=1) / position.sum()
    for text in data.dataset.text.values():
        counts = np.unique(hash_array(text), return_counts=True)[1]
        # Texts are seldom equal by chance, unless they are stock phrases that many rows have.
        stock = counts[counts > np.sqrt(data.n)]
        chances = np.append(chances, stock @ stock / data.n**2)
    return float(chances.prod()) * data.n * (data.n - 1) / 2


def _tested_after_a_copy(split: Partition, copy_of: Ints, rows: Ints) -> int:
    test_fold, first_train = split.test_fold[rows], split.first_train[rows]
    base = copy_of[rows] * (max(split.n_folds, int(first_train.max())) + 1)
    tested = test_fold >= 0
    keys = (base + test_fold)[tested]
    admitted = np.sort(base + first_train)
    withheld = np.sort((base + test_fold)[test_fold >= first_train])
    n_admitted = np.searchsorted(admitted, keys, "right") - np.searchsorted(admitted, base[tested])
    n_withheld = np.searchsorted(withheld, keys, "right") - np.searchsorted(withheld, keys)
    return int((n_admitted > n_withheld).sum())
