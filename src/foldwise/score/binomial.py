"""Intervals for a share of successes, and the trials needed for a given margin."""

from math import sqrt

from scipy import special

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
        return _exact(successes, trials, confidence)
    share, z = successes / trials, float(special.ndtri((1 + confidence) / 2))
    added = z**2 if method == "wilson" else 0
    centre = (successes + added / 2) / (trials + added)
    margin = z * sqrt(trials * share * (1 - share) + added / 4) / (trials + added)
    return (
        max(centre - margin, 0.0) if successes else 0.0,
        min(centre + margin, 1.0) if successes < trials else 1.0,
    )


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
        lower, upper = _exact(accuracy * rows, rows, confidence)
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


def _exact(successes: float, trials: int, confidence: float) -> tuple[float, float]:
    tail, failures = (1 - confidence) / 2, trials - successes
    return (
        float(special.betaincinv(successes, failures + 1, tail)) if successes else 0.0,
        float(special.betaincinv(successes + 1, failures, 1 - tail)) if failures else 1.0,
    )


def _check_share(name: str, value: float, example: str) -> None:
    if not 0 < value < 1:
        raise InputError(f"The {name} must lie between 0 and 1, such as {example}, not {value:g}.")
