"""Intervals for a share of successes, and the trials needed for a given margin."""

from typing import Any

import numpy as np
from scipy import special

from foldwise.domain import Floats
from foldwise.errors import InputError, suggest

METHODS = ("exact", "wilson", "normal")
_MOST_TRIALS = 10**12


def binomial_interval(
    successes: int, trials: int, confidence: float = 0.95, method: str = "exact"
) -> tuple[float, float]:
    """The lower and upper bound, by Clopper and Pearson (exact), Wilson or the normal curve."""
    _check_share("confidence", confidence, "0.95")
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. {suggest(method, METHODS)}")
    if not 1 <= trials <= _MOST_TRIALS or trials % 1:
        raise InputError(f"Trials must be a whole number from 1 to {_MOST_TRIALS:,}, not {trials}.")
    if not 0 <= successes <= trials or successes % 1:
        raise InputError(
            f"Successes must be a whole number from 0 to the {trials} trials, not {successes}. "
            "Give the successes first."
        )
    if method == "exact":
        lower, upper = exact_bounds(successes, trials - successes, confidence)
    else:
        lower, upper = normal_bounds(successes, trials, confidence, method == "wilson")
    return float(lower), float(upper)


def normal_warning(successes: int, trials: int) -> str | None:
    if trials >= 30 and min(successes, trials - successes) >= 5:
        return None
    return "Unreliable with under 30 trials, or under 5 successes or failures: use exact."


def rows_needed(accuracy: float, margin: float, confidence: float = 0.95) -> int:
    """The fewest test rows for which the exact interval is at most twice the margin wide."""
    _check_share("confidence", confidence, "0.95")
    _check_share("margin", margin, "0.02")
    if not 0 <= accuracy <= 1:
        raise InputError(f"The accuracy must lie from 0 to 1, such as 0.8, not {accuracy:g}.")

    def is_enough(rows: int) -> bool:
        # Unrounded successes make the width fall steadily, so that more rows never fail.
        lower, upper = exact_bounds(accuracy * rows, rows - accuracy * rows, confidence)
        return upper - lower <= 2 * margin

    too_few, enough = 0, 1
    while not is_enough(enough):
        too_few, enough = enough, 2 * enough
        if too_few > _MOST_TRIALS:
            raise InputError(f"A margin of {margin:g} needs over {_MOST_TRIALS:,} rows. Widen it.")
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    return enough


def exact_bounds(successes: Any, failures: Any, confidence: float) -> Floats:
    """Clopper and Pearson's lower and upper bound. The counts may be arrays, and not whole."""
    tail = (1 - confidence) / 2
    lower = np.where(successes == 0, 0, special.betaincinv(successes, failures + 1, tail))
    upper = np.where(failures == 0, 1, special.betaincinv(successes + 1, failures, 1 - tail))
    return np.array([lower, upper])


def normal_bounds(successes: Any, trials: Any, confidence: float, is_wilson: bool = True) -> Floats:
    """Wilson's lower and upper bound, or else the normal curve's. The counts may be arrays."""
    share, z = successes / trials, float(special.ndtri((1 + confidence) / 2))
    added = z**2 * is_wilson
    centre = (successes + added / 2) / (trials + added)
    margin = z * np.sqrt(trials * share * (1 - share) + added / 4) / (trials + added)
    lower = np.where(successes > 0, np.maximum(centre - margin, 0), 0)
    return np.array([lower, np.where(successes < trials, np.minimum(centre + margin, 1), 1)])


def _check_share(name: str, value: float, example: str) -> None:
    if not 0 < value < 1:
        raise InputError(f"The {name} must lie between 0 and 1, such as {example}, not {value:g}.")
