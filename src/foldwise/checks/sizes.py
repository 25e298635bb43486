"""Classes and test sets too small for the figures to say much."""

import math
from collections.abc import Iterator

import numpy as np

from foldwise.checks.inspection import Finding, Inspection
from foldwise.checks.remedies import GROUP, MOST_LISTED, SCHEME
from foldwise.domain import Ints
from foldwise.split.schemes import units_per_class
from foldwise.wording import counted, some_of

_DOMINANT_SHARE = 0.8
_FEWEST_TEST_ROWS = 100
_FEWEST_TEST_GROUPS = 10
_LEAST_SHARE_TRAINED = 0.25
_Z_95 = 1.96


def rare_class(data: Inspection) -> Iterator[Finding]:
    """Classes with too few rows, or groups, to be in every test set."""
    rows, scheme = data.rows, data.resampling.scheme_type
    counts: Ints = np.bincount(rows.y)
    classes, unit = rows.classes or (), "row"
    if rows.groups is not None and not scheme.leaves_one_out:
        counts, unit = units_per_class(rows), "group"
    n_folds = data.partitions[0].n_folds
    needed, reason = 2, "too few to be both trained on and tested"
    remedy = "Add rows, or merge rare classes"
    if "test_size" in scheme.keys:
        needed = max(2, round(1 / data.resampling.test_size))
        reason = "too few to be in the training and test set of every holdout"
    elif not scheme.leaves_one_out and n_folds > 1:
        needed, reason = n_folds, f"too few to be in each of the {n_folds:,} folds"
        if not scheme.is_predefined:
            remedy = f"Add rows, merge rare classes, or {data.remedies.fewer_folds}"
    rare = [
        f"{classes[label]!r} has {counted(counts[label], unit)}"
        for label in np.argsort(counts, kind="stable")
        if 0 < counts[label] < needed
    ]
    if rare:
        yield Finding(
            data.dataset.target,
            f"Class {some_of(rare, most=MOST_LISTED)}: {reason}. Metrics per class, "
            f"and their means, are unstable or undefined. {remedy}.",
        )


def imbalance(data: Inspection) -> Iterator[Finding]:
    classes, counts = data.rows.classes or (), np.bincount(data.rows.y)
    share = counts.max() / data.n
    if share > _DOMINANT_SHARE:
        yield Finding(
            data.dataset.target,
            f"Always answering {classes[counts.argmax()]!r} is right for "
            f"{share:.1%} of the rows, so accuracy says little. Make roc_auc, "
            "balanced_accuracy or average_precision the primary metric, by naming it first.",
        )


def small_test_set(data: Inspection) -> Iterator[Finding]:
    """Find splits that test few rows, or few groups, in all the repeats together."""
    tested = np.zeros(data.n, bool)
    for split in data.partitions:
        tested |= split.test_fold >= 0
    n_tested = int(tested.sum())
    remedy = "More repeats do not help: only more data does."
    if n_tested < data.n and "test_size" in data.resampling.scheme_type.keys:
        remedy = f"To test all {data.n:,} rows, {data.remedies.kfold}; or add data."
    if n_tested < _FEWEST_TEST_ROWS:
        consequence = "so the estimates are rough"
        if data.rows.has_classes:
            margin = 50 * _Z_95 / math.sqrt(n_tested + _Z_95**2)  # Wilson's, at one half
            consequence = f"so an accuracy may be off by {margin:.0f} percentage points either way"
        yield Finding(
            None, f"The splits test only {counted(n_tested, 'row')}, {consequence}. {remedy}"
        )
    elif data.rows.groups is not None:
        n_groups = len(np.unique(data.rows.groups[tested]))
        if n_groups < _FEWEST_TEST_GROUPS:
            yield Finding(
                None,
                f"The splits test only {counted(n_groups, 'group')}, which says little about "
                f"new groups, however many rows they hold. {remedy}",
            )


def small_training_set(data: Inspection) -> Iterator[Finding]:
    """Find splits by time that have little to train on, because all groups begin early."""
    if not data.resampling.scheme_type.by_time or data.rows.groups is None:
        return
    split = data.partitions[0]
    largest = len(split.train(split.n_folds - 1))
    if largest < _LEAST_SHARE_TRAINED * data.n:
        yield Finding(
            None,
            f"No split trains on more than {largest:,} of the {data.n:,} rows, because each "
            "period tests new groups and nearly all groups begin early. To forecast for known "
            f"groups, remove {GROUP}; to predict for new ones, set {SCHEME} to kfold.",
        )
