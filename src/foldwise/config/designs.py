"""The sets of splits that a config asks for. They are known before any data is read."""

from collections.abc import Sequence
from dataclasses import dataclass

from foldwise.config.comparison import Comparison
from foldwise.config.resampling import Resampling

MAIN = "main"
HALVES = "halves"  # repeats 2m and 2m + 1 resample within the two halves of halving m
FIVE_BY_TWO = "five_by_two"
CURVE = "curve"  # the main splits, trained on a fraction of their rows

HALVINGS = 10
# Where only the data tells the number of folds, they are dealt into this many batches.
_BATCHES_OF_UNKNOWN_FOLDS = 10


@dataclass(frozen=True)
class Design:
    kind: str
    repeats: int
    batches: int = 1  # fold f of a repeat is fitted and stored with batch f % batches
    fraction: float = 1.0

    @property
    def name(self) -> str:
        return f"{CURVE}_{self.fraction}" if self.kind == CURVE else self.kind


def designs_for(
    resampling: Resampling, comparison: Comparison, learning_curve: Sequence[float] = ()
) -> list[Design]:
    """The main design first, then those that the test and the learning curve need."""
    is_random = resampling.scheme in ("holdout", "kfold")
    repeats = resampling.repeats if is_random else 1
    batches = {"holdout": 1, "kfold": resampling.folds, "temporal": resampling.folds}.get(
        resampling.scheme, _BATCHES_OF_UNKNOWN_FOLDS
    )
    designs = [Design(MAIN, repeats, batches)]
    # Shuffled halves would break the order in time, or the folds that the user fixed.
    if resampling.scheme not in ("temporal", "predefined"):
        if comparison.test == "conservative_z":
            designs.append(Design(HALVES, 2 * HALVINGS))
        if comparison.test == "five_by_two":
            designs.append(Design(FIVE_BY_TWO, 5))
    fractions = sorted(set(learning_curve) - {1.0})
    return designs + [Design(CURVE, repeats, batches, fraction) for fraction in fractions]
