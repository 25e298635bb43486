"""The time that must pass between a training row and the period that tests the model."""

from foldwise.config.resampling import Resampling, seconds_in
from foldwise.domain import Floats, Rows
from foldwise.errors import InputError


def clock_and_gap(rows: Rows, resampling: Resampling) -> tuple[Floats, float] | None:
    """Each row's time and the gap, in one unit. None without a gap."""
    gap = resampling.gap
    if not gap:
        return None
    if "time_seconds" in rows.roles:
        if not isinstance(gap, str):
            raise InputError(
                f"The time column holds dates, so the gap needs a unit, such as {gap:g}d for days. "
                "(resampling.gap)"
            )
        return rows.roles["time_seconds"], seconds_in(gap)
    if isinstance(gap, str):
        raise InputError(
            f"The time column holds numbers, so the gap {gap!r} must be a plain number in the "
            "column's own units. (resampling.gap)"
        )
    return rows.roles["time_values"], gap
