"""The time that must pass between a training row and the period that tests the model."""

from typing import NamedTuple

import numpy as np

from foldwise.clock import Clock
from foldwise.config.resampling import Resampling
from foldwise.domain import Floats, Rows
from foldwise.roles import ORIGINS


class Cutoffs(NamedTuple):
    """An entry per row."""

    times: Floats
    latest: Floats  # the last time that a model may have trained on, to predict the row


def has_gap(rows: Rows, resampling: Resampling) -> bool:
    return bool(resampling.gap) or ORIGINS in rows.roles


def cutoffs_of(rows: Rows, resampling: Resampling) -> Cutoffs | None:
    """From the gap and a forecast's horizon, whichever is longer. None without either."""
    if not has_gap(rows, resampling):
        return None
    clock = Clock.of(rows.roles)
    latest = rows.roles.get(ORIGINS, clock.of_rows)
    if resampling.gap:  # a row exactly one gap before stays out
        before_gap = clock.earlier(clock.of_rows, resampling.gap, "resampling.gap")
        latest = np.minimum(latest, before_gap - clock.rounding)
    return Cutoffs(clock.of_rows, latest)


def gap_name(rows: Rows, resampling: Resampling) -> str:
    """What messages call the cause of the cutoffs."""
    if ORIGINS not in rows.roles:
        return "gap"
    return "gap or horizon" if resampling.gap else "horizon"
