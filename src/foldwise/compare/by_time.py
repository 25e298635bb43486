"""The t test on consecutive blocks of time, also known as the method of batch means."""

from collections.abc import Iterator

import numpy as np

from foldwise.compare.contrasts import Contrasts
from foldwise.compare.notes import Note
from foldwise.compare.student import Student
from foldwise.domain import Floats
from foldwise.score.sample import ratio

_FEWEST_BLOCKS = 5  # with fewer, t's quantile is over 1.6 times the normal one


def time_block_t(of: Contrasts) -> Student | None:
    """With equal blocks it is the plain t on their scores.

    Unequal ones get Bell and McCaffrey's cluster-robust variance and degrees of freedom.
    """
    if not of.has(lambda one: one.by_time and one.by_time.values):
        return None
    deviations, shares = _blocks(of)
    odds = ratio(shares**2, 1 - shares)
    variance = ratio(deviations**2, 1 - shares).sum(1)
    df = ratio(1, (shares**2).sum(1) + odds.sum(1) ** 2 - (odds**2).sum(1))
    return Student(of.centre, np.sqrt(np.where((shares > 0).sum(1) > 1, variance, np.nan)), df)


def doubts(of: Contrasts) -> Iterator[Note]:
    """What one model's interval should be read with."""
    by_time = of.evidence[0].by_time
    if by_time is None:
        yield Note.ONE_TIME
    elif len(np.unique(by_time.blocks)) < _FEWEST_BLOCKS:
        yield Note.FEW_TIMES


def _blocks(of: Contrasts) -> tuple[Floats, Floats]:
    """Contrasts x blocks: what each block adds to the estimate's error, and its share of it."""
    cells = next(one.by_time for one in of.evidence if one.by_time)
    values = of.values(lambda one: one.by_time and one.by_time.values)
    shares = ~np.isnan(values) * cells.shares
    shares = ratio(shares, shares.sum(1, keepdims=True))
    values = np.where(np.isnan(values), 0, values)
    deviations = shares * (values - (shares * values).sum(1, keepdims=True))
    is_in_block = cells.blocks[:, None] == np.unique(cells.blocks)
    return deviations @ is_in_block, shares @ is_in_block
