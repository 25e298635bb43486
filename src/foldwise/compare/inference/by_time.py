"""The t test on consecutive blocks of time, also known as the method of batch means."""

from collections.abc import Iterator

import numpy as np

from foldwise.compare.inference.contrasts import Contrasts
from foldwise.compare.inference.student import Student
from foldwise.compare.notes import Note
from foldwise.domain import Floats
from foldwise.score.samples.sample import ratio
from foldwise.score.summaries.time_blocks import PARTS_OF_A_BLOCK

_PERSISTENT, _MOST_PERSISTENCE = 0.4, 0.8


def time_block_t(contrasts: Contrasts) -> Student | None:
    """The t on blocks of time. With equal blocks it is the plain t on their scores.

    Unequal ones get Bell and McCaffrey's cluster-robust variance and degrees of freedom.
    """
    if not contrasts.has(lambda one: one.by_time and one.by_time.values):
        return None
    deviations, shares = _blocks(contrasts)
    odds = ratio(shares**2, 1 - shares)
    variance = ratio(deviations**2, 1 - shares).sum(1)
    df = ratio(1, (shares**2).sum(1) + odds.sum(1) ** 2 - (odds**2).sum(1))
    return Student(
        contrasts.centre, np.sqrt(np.where((shares > 0).sum(1) > 1, variance, np.nan)), df
    )


def bounds(contrasts: Contrasts, t: Student) -> tuple[float, float]:
    """One model's interval, which also allows for the skew and persistence that a pair shares."""
    (evidence,), (lowest, highest) = contrasts.evidence, contrasts.metric.range
    assert evidence.by_time is not None
    # The share of the variance that blocks miss, if their parts follow an autoregression.
    rho = float(np.clip(np.nan_to_num(evidence.by_time.persistence), 0, _MOST_PERSISTENCE))
    missed = 2 * rho * (1 - rho**PARTS_OF_A_BLOCK) / (PARTS_OF_A_BLOCK * (1 - rho**2))
    estimate, margin = (
        evidence.estimate,
        float(t.margin(contrasts.alpha)[0]) / (1 - missed) ** 0.5,
    )
    limit = lowest if np.isfinite(lowest) else highest
    if np.isfinite(lowest) == np.isfinite(highest) or estimate == limit:
        return estimate - margin, estimate + margin
    # The log scale, to the second order only: with few blocks the exponential would explode.
    distance = estimate - limit
    relative = margin / abs(distance)
    factor = 1 + relative + relative * relative / 2
    ends = limit + distance / factor, limit + distance * factor
    return min(ends), max(ends)


def caveats(contrasts: Contrasts) -> Iterator[Note]:
    """The notes that one model's interval should be read with."""
    by_time = contrasts.evidence[0].by_time
    if by_time is None:
        yield Note.ONE_TIME
    elif np.isnan(by_time.persistence):
        yield Note.FEW_TIMES
    elif by_time.persistence > _PERSISTENT:
        yield Note.PERSISTENT


def _blocks(contrasts: Contrasts) -> tuple[Floats, Floats]:
    """Contrasts x blocks: what each block adds to the estimate's error, and its share of it."""
    cells = next(one.by_time for one in contrasts.evidence if one.by_time)
    values = contrasts.values(lambda one: one.by_time and one.by_time.values)
    shares = ~np.isnan(values) * cells.shares
    shares = ratio(shares, shares.sum(1, keepdims=True))
    values = np.where(np.isnan(values), 0, values)
    deviations = shares * (values - (shares * values).sum(1, keepdims=True))
    is_in_block = cells.blocks[:, None] == np.unique(cells.blocks)
    return deviations @ is_in_block, shares @ is_in_block
