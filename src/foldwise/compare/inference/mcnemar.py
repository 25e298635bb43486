"""McNemar's exact test, from the rows that only model a, or only model b, gets right."""

from functools import lru_cache
from math import ceil, log2

import numpy as np
from scipy import special

# Points and weights for averaging over a distribution by its quantiles.
_NODES = np.linspace(-4.5, 4.5, 55)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()


def p_value(only_a: int, only_b: int) -> float:
    if only_a == only_b:
        return 1.0
    return min(1.0, 2 * float(special.bdtr(min(only_a, only_b), only_a + only_b, 0.5)))


def interval(only_a: int, only_b: int, rows: int, alpha: float) -> tuple[float, float]:
    """The melded interval for a − b (Fay and Lumbard). It excludes 0 just where p < alpha."""
    return _lower(only_a, only_b, rows, alpha / 2), -_lower(only_b, only_a, rows, alpha / 2)


def smallest_lead(disagreements: int, alpha: float) -> int:
    """The smallest lead in rows that passes, given so many disagreements or the fewest that can."""
    clean_sweep = ceil(log2(2 / alpha))
    if disagreements <= clean_sweep:
        return clean_sweep
    return disagreements - 2 * int(special.bdtrik(alpha / 2, disagreements, 0.5))


@lru_cache(maxsize=4096)
def _lower(wins: int, losses: int, rows: int, tail: float) -> float:
    """A quantile of (share of rows in dispute) × (2 × share of those that are won − 1)."""
    from scipy.optimize import brentq

    disputed = wins + losses
    is_ahead = wins > 0 and special.betainc(wins, losses + 1, 0.5) < tail
    # Each factor takes the exact confidence distribution that lowers the product.
    shape = (disputed, rows - disputed + 1) if is_ahead else (disputed + 1, rows - disputed)
    if not wins:
        return -float(special.betaincinv(*shape, 1 - tail)) if shape[1] else -1.0
    shares = special.betaincinv(*shape, special.ndtr(_NODES)) if shape[1] else np.ones_like(_NODES)

    def excess(bound: float) -> float:
        won = np.clip((1 + bound / shares) / 2, 0, 1)
        return float(_WEIGHTS @ special.betainc(wins, losses + 1, won)) - tail

    reach = float(shares[-1])
    return float(brentq(excess, *((0, reach) if is_ahead else (-reach, 1e-12)), xtol=1e-9))
