"""The sets of splits that a config asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Protocol

from foldwise.config.resampling import Resampling

MAIN = "main"
HALVES = "halves"  # repeats 2m and 2m + 1 resample within the two halves of halving m
FIVE_BY_TWO = "five_by_two"
BLOCKS = "blocks"  # each repeat is a k-fold within one of some disjoint blocks of the rows
CURVE = "curve"  # the main splits, trained on a fraction of their rows

HALVINGS = 10
# Where only the data tells the number of folds, they are divided into this many batches.
_BATCHES_OF_UNKNOWN_FOLDS = 10

_BUDGET = 0.8  # for the cost of the calibrated test's fits, as a share of the main ones'
_FEWEST_UNITS_TO_HALVE = 16
_MOST_FOLDS_IN_A_HALF = 4
# A large table is cut once, into small blocks. A fit there costs under half of a main one.
_LARGE_ROWS, _SMALL_BLOCKS, _MOST_FOLDS_IN_A_BLOCK, _COST_IN_A_BLOCK = 10_000, 12, 3, 0.5
_FEWEST_UNITS_PER_BLOCK, _FEWEST_OF_A_CLASS_PER_BLOCK = 50, 10
_MEDIUM_ROWS = 5_000


@dataclass(frozen=True)
class Design:
    kind: str
    repeats: int
    batches: int = 1  # fold f of a repeat is fitted and stored with batch f % batches
    fraction: float = 1.0
    blocks: int = 1  # so many repeats in a row share out the rows among them
    folds: int = 0  # within a block
    tag: str = ""  # whatever else the stored fits depend on

    @property
    def name(self) -> str:
        if self.tag:
            return f"{self.kind}-{self.tag}"
        if self.kind == BLOCKS:
            return f"{BLOCKS}_{self.blocks}x{self.folds}"
        return f"{CURVE}_{self.fraction}" if self.kind == CURVE else self.kind


@dataclass(frozen=True)
class TableSize:
    """What the plan knows of a table once it is read."""

    rows: int
    units: int  # its groups, or else its rows
    rarest_class: int | None = None  # the fewest units that hold a class

    @property
    def is_large(self) -> bool:
        """Whether a small block of it is still a fair sample."""
        return (
            self.rows >= _LARGE_ROWS
            and self.units >= _SMALL_BLOCKS * _FEWEST_UNITS_PER_BLOCK
            and (self.rarest_class or self.units) >= _SMALL_BLOCKS * _FEWEST_OF_A_CLASS_PER_BLOCK
        )

    @property
    def can_be_halved(self) -> bool:
        return self.units >= _FEWEST_UNITS_TO_HALVE


class AsksForSplits(Protocol):
    def extra_design(self, resampling: Resampling, size: TableSize | None) -> Design | None: ...


def designs_for(
    resampling: Resampling,
    comparison: AsksForSplits,
    learning_curve: Sequence[float] = (),
    size: TableSize | None = None,
) -> list[Design]:
    """The main design first, then those that the test and the learning curve need."""
    repeats = _repeats(resampling, size)
    batches = resampling.folds_per_repeat or _BATCHES_OF_UNKNOWN_FOLDS
    designs = [Design(MAIN, repeats, batches)]
    if resampling.scheme_type.can_shuffle and (extra := comparison.extra_design(resampling, size)):
        designs.append(extra)
    fractions = sorted(set(learning_curve) - {1.0})
    return designs + [Design(CURVE, repeats, batches, fraction) for fraction in fractions]


def blocks_for(resampling: Resampling, size: TableSize | None, is_named: bool) -> Design | None:
    """The calibrated test's splits. Unless the user named it, they must fit in the budget."""
    if size and not size.can_be_halved:
        return None
    per_repeat = resampling.folds_per_repeat or 1
    if resampling.scheme_type.leaves_one_out:
        per_repeat = size.units if size else 100
    n_fits = _repeats(resampling, size) * per_repeat
    blocks, repeats, cost, most_folds = 2, 2 * HALVINGS, 1.0, _MOST_FOLDS_IN_A_HALF
    if size and size.is_large:
        blocks, repeats = _SMALL_BLOCKS, _SMALL_BLOCKS
        cost, most_folds = _COST_IN_A_BLOCK, _MOST_FOLDS_IN_A_BLOCK
    folds = min(most_folds, int(_BUDGET * n_fits / (repeats * cost)))
    is_single = _repeats(resampling, size) == 1 and not _leaves_one_out(resampling, size)
    if not is_named and (folds < 2 or is_single):
        return None
    if not size or size.rows < _MEDIUM_ROWS:
        # Fits on a quarter of a small table are too erratic. These cost under half of a main one.
        folds = _MOST_FOLDS_IN_A_HALF
    return Design(BLOCKS, repeats, blocks=blocks, folds=max(folds, 2))


def _repeats(resampling: Resampling, size: TableSize | None) -> int:
    if not resampling.scheme_type.is_random or _leaves_one_out(resampling, size):
        return 1
    if resampling.repeats != "auto":
        return resampling.repeats
    # The fewest fits that pay for the calibrated test. Splits matter less the more rows there are.
    n_fits = 100 if not size or size.rows < _MEDIUM_ROWS else 15 if size.is_large else 50
    return min(10, max(2, ceil(n_fits / (resampling.folds_per_repeat or 1))))


def _leaves_one_out(resampling: Resampling, size: TableSize | None) -> bool:
    is_fold_each = size is not None and resampling.folds == size.units
    return resampling.scheme_type.leaves_one_out or (resampling.scheme == "kfold" and is_fold_each)
