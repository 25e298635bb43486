"""The sets of splits that a config asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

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


@dataclass(frozen=True)
class TableSize:
    """What the plan knows of a table once it is read."""

    rows: int
    units: int  # its groups, or else its rows
    rarest_class: int | None = None  # the fewest units that hold a class


class AsksForSplits(Protocol):
    def further_design(self, resampling: Resampling, size: TableSize | None) -> Design | None: ...


def designs_for(
    resampling: Resampling,
    comparison: AsksForSplits,
    learning_curve: Sequence[float] = (),
    size: TableSize | None = None,
) -> list[Design]:
    """The main design first, then those that the test and the learning curve need."""
    is_random = resampling.scheme in ("holdout", "kfold")
    leaves_one_out = size and resampling.scheme == "kfold" and resampling.folds == size.units
    repeats = resampling.repeats if is_random and not leaves_one_out else 1
    batches = {"holdout": 1, "kfold": resampling.folds, "temporal": resampling.folds}.get(
        resampling.scheme, _BATCHES_OF_UNKNOWN_FOLDS
    )
    designs = [Design(MAIN, repeats, batches)]
    # Shuffled halves would break the order in time, or the folds that the user fixed.
    can_shuffle = resampling.scheme not in ("temporal", "predefined")
    if can_shuffle and (further := comparison.further_design(resampling, size)):
        designs.append(further)
    fractions = sorted(set(learning_curve) - {1.0})
    return designs + [Design(CURVE, repeats, batches, fraction) for fraction in fractions]
