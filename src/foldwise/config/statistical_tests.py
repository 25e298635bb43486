"""The table of statistical tests.

Planning must know a test's name and splits without loading NumPy, so its
functions load when called. `compare/inference/choice.py` calls them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from foldwise.config.designs import FIVE_BY_TWO, HALVES, HALVINGS, Design, TableSize, blocks_for
from foldwise.config.resampling import Resampling
from foldwise.lazy import lazy


@dataclass(frozen=True)
class TestEntry:
    """A test. Where its function returns None for a metric, `USUAL` decides."""

    title: str
    error: Callable[..., Any] | None = None  # Contrasts -> Student, for intervals and comparisons
    comparison: Callable[..., Any] | None = None  # Pairs -> Tested, if not a t test on `error`
    needs: tuple[str, ...] = ()  # of the splits and metrics: see `score.evaluation`
    splits: Callable[[Resampling, TableSize | None], Design | None] = lambda resampling, size: None
    fallbacks: tuple[str, ...] = ()  # tried before `USUAL`


def _inference(path: str) -> Callable[..., Any]:
    return lazy(f"compare.inference.{path}")


_WITHOUT_EXTRA_FITS = ("one_repeat_t", "wide_bootstrap")

TESTS: dict[str, TestEntry] = {
    "calibrated_t": TestEntry(
        "a t test whose variance was calibrated on disjoint parts of the data",
        error=_inference("calibrated:calibrated_t"),
        needs=("fits", "shuffling", "several fits"),
        splits=lambda resampling, size: blocks_for(resampling, size, is_named=True),
        fallbacks=_WITHOUT_EXTRA_FITS,
    ),
    "few_repeats_t": TestEntry(
        "a corrected resampled t test with at least twice the bootstrap variance of the test rows",
        error=_inference("calibrated:few_repeats_t"),
        needs=("several splits",),
        fallbacks=("one_repeat_t",),
    ),
    "one_repeat_t": TestEntry(
        "Nadeau and Bengio's corrected resampled t test with the variance of one repeat",
        error=_inference("standard_errors:one_repeat_t"),
        needs=("several splits",),
    ),
    "wide_bootstrap": TestEntry(
        "a paired bootstrap with three times its standard error",
        error=_inference("standard_errors:wide_bootstrap"),
        needs=("one test set",),
    ),
    "time_block_t": TestEntry(
        "a paired t test on up to ten consecutive blocks of time",
        error=_inference("by_time:time_block_t"),
        needs=("splits by time",),
    ),
    "corrected_t": TestEntry(
        "Nadeau and Bengio's corrected resampled t test",
        error=_inference("standard_errors:corrected_t"),
        needs=("several splits",),
    ),
    "repeated_t": TestEntry(
        "a paired t test on the means of the repeats",
        comparison=_inference("paired:repeated_t"),
        needs=("repeats",),
    ),
    "conservative_z": TestEntry(
        "Nadeau and Bengio's conservative Z test",
        error=_inference("standard_errors:conservative_z"),
        needs=("fits", "shuffling"),
        splits=lambda resampling, size: Design(HALVES, 2 * HALVINGS),
        fallbacks=_WITHOUT_EXTRA_FITS,
    ),
    "five_by_two": TestEntry(
        "Alpaydin's combined 5×2cv F test",
        comparison=_inference("paired:five_by_two"),
        needs=("fits", "shuffling"),
        splits=lambda resampling, size: Design(FIVE_BY_TWO, 5),
    ),
    "mcnemar": TestEntry(
        "McNemar's exact test",
        comparison=_inference("paired:mcnemar_test"),
        needs=("one test set", "independent rows", "accuracy"),
    ),
    "delong": TestEntry(
        "DeLong's test",
        comparison=_inference("paired:delong"),
        needs=("one test set", "independent rows", "two-class auc"),
    ),
    "bootstrap": TestEntry(
        "a paired bootstrap", comparison=_inference("paired:bootstrap"), needs=("one test set",)
    ),
    # What `auto` meant in results of format 1.
    "uncalibrated": TestEntry("the usual test for the splits and the metric"),
}

# After the chosen test, the first of these that applies to a metric.
USUAL = ("corrected_t", "mcnemar", "delong", "bootstrap")
