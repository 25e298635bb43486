"""Random draws that do not change with the version of NumPy."""

from enum import IntEnum

import numpy as np

from foldwise.domain import Floats, Ints


class Purpose(IntEnum):
    """What a random stream is for. A changed number here changes stored splits."""

    MAIN = 0
    HALVING = 1
    WITHIN_HALF = 2
    FIVE_BY_TWO = 3
    CURVE = 4
    INNER = 5
    CHECKS = 6


class Chance:
    """Random draws from PCG64's raw bits, which NumPy keeps stable, unlike Generator's methods."""

    def __init__(self, seed: int, purpose: Purpose, repeat: int = 0) -> None:
        key = (int(purpose), int(repeat))
        self._bits = np.random.PCG64(np.random.SeedSequence(int(seed), spawn_key=key))

    def permutation(self, n: int) -> Ints:
        return np.argsort(self._bits.random_raw(n))

    def uniform(self, n: int) -> Floats:
        return (self._bits.random_raw(n) >> np.uint64(11)) * 2.0**-53

    def below(self, n: int) -> int:
        return int(self._bits.random_raw()) % n

    def order(self, *keys: Ints) -> Ints:
        """Positions sorted by the keys, the first key leading, and shuffled among equals."""
        order = self.permutation(len(keys[0]))
        for key in reversed(keys):
            order = order[np.argsort(key[order], kind="stable")]
        return order
