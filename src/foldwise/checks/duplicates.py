"""Rows that are tested after a copy of them was trained on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.util import hash_array

from foldwise.checks.inspection import Finding, Inspection
from foldwise.domain import Floats, Ints, Partition
from foldwise.wording import counted

_SHARE_THAT_MATTERS = 0.01
_SHARE_THAT_UNDERMINES = 0.05
_TIMES_CHANCE = 2
_MOST_VALUES = 200
_EXPECTED_PER_REPEAT = 0.1
_SHARE_LEFT_BY_CHANCE = 0.25  # of the rows that recur by chance, some have no neighbour
# The finaliser of SplitMix64.
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def duplicates(data: Inspection) -> Iterator[Finding]:
    """Rows alike in every feature and the target, beyond what chance explains."""
    hashes = _row_hashes(data)
    _, first, copy_of, counts = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    pairs = counts @ (counts - 1) / 2
    if pairs == 0 or pairs <= _TIMES_CHANCE * _pairs_by_chance(data):
        return
    repeated = np.flatnonzero(counts > 1)
    copied = repeated[~_are_common(data, hashes, first[repeated], counts[repeated])]
    if len(copied) <= _SHARE_LEFT_BY_CHANCE * len(repeated):
        return
    split = data.partitions[0]
    tested = int((split.test_fold >= 0).sum())
    seen = _tested_after_a_copy(split, copy_of, np.flatnonzero(np.isin(copy_of, copied)))
    if seen >= _SHARE_THAT_MATTERS * tested:
        copies = counted(int((counts[copied] - 1).sum()), "duplicate row")
        grouping = f", or, if a column tells which rows belong together, {data.remedies.group}"
        yield Finding(
            None,
            f"The data has {copies}, so {seen:,} of {tested:,} test rows ({seen / tested:.1%}) "
            "have a copy among their training rows. So the scores of models that memorise are "
            "too good. Unless new data will repeat these rows too, remove the copies"
            f"{grouping if data.rows.groups is None else ''}.",
            undermines=seen >= _SHARE_THAT_UNDERMINES * tested,
        )


def _row_hashes(data: Inspection) -> Ints:
    """Hash each row to 64 bits. Among a million rows, a collision has a chance of 3 in 10^8.

    A row's hash is the sum of its cells', so that a column can be taken out again.
    """
    hashes = np.empty(data.n, np.uint64)
    for rows in data.blocks():
        hashes[rows] = _hashed(data.X[rows], 0).sum(axis=1)
    for cells in _beside_the_matrix(data):
        hashes += cells
    return hashes


def _hashed(block: Floats, first_column: int) -> Ints:
    block = np.where(np.isnan(block), np.nan, block + 0.0)  # one pattern of bits for NaN, and for 0
    salts = _mix(np.arange(block.shape[1], dtype=np.uint64) + np.uint64(first_column + 1))
    return _mix(block.view(np.uint64) + salts)


def _beside_the_matrix(data: Inspection) -> Iterator[Ints]:
    """The hashes of the target and of each text column."""
    yield _hashed(data.rows.y[:, None].astype(float), data.X.shape[1])[:, 0]
    for position, text in enumerate(data.dataset.text.values()):
        yield _mix(hash_array(text) + np.uint64(position))


def _variables(data: Inspection) -> Iterator[Ints]:
    """The hashes of each column with few values. A run of one-hot columns counts as one."""
    is_flag = [np.isin(values, (0, 1)).all() for values in data.sample]
    start, width = 0, len(is_flag)
    while start < width:
        end, hot = start + 1, data.sample[start]
        while is_flag[start] and end < width and is_flag[end]:
            if (hot := hot + data.sample[end]).max() > 1:
                break
            end += 1
        if data.n_distinct[start] <= _MOST_VALUES:
            yield _hashed(data.X[:, start:end], start).sum(axis=1)
        start = end
    yield from _beside_the_matrix(data)


def _are_common(data: Inspection, hashes: Ints, rows: Ints, counts: Ints) -> np.ndarray:
    """Whether each of these rows, which occur `counts` times, would often recur by chance.

    Where columns depend on each other, as answers to a survey do, a few patterns are common, and
    so are their neighbours: the rows that differ in one column. Their number, times the odds of
    the row's own value there, estimates how many equal rows to expect. A copy has few neighbours.
    """
    expected = np.zeros(len(rows))
    for cells in _variables(data):
        neighbours = _frequency(hashes - cells, rows) - counts
        alike = _frequency(cells, rows)
        odds = (alike - counts) / np.maximum(data.n - alike, 1)
        expected = np.maximum(expected, neighbours * odds)
    return expected >= _EXPECTED_PER_REPEAT * (counts - 1)


def _frequency(values: Ints, rows: Ints) -> Ints:
    codes = pd.factorize(values)[0]
    return np.bincount(codes)[codes[rows]]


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
