"""Classes and test sets too small for the figures to say much."""

import math
from collections.abc import Iterator

import numpy as np

from foldwise.checks.inspection import Finding, Inspection
from foldwise.checks.remedies import GROUP, SCHEME, joined
from foldwise.wording import counted

_DOMINANT_SHARE = 0.8
_FEWEST_TEST_ROWS = 100
_FEWEST_TEST_GROUPS = 10
_LEAST_SHARE_TRAINED = 0.25
_Z_95 = 1.96


def rare_class(evidence: Inspection) -> Iterator[Finding]:
    """Classes with too few rows, or groups, to be in every test set."""
    rows, scheme = evidence.rows, evidence.resampling.scheme
    if rows.classes is None:
        return
    y, unit = rows.y, "row"
    if rows.groups is not None and scheme != "loo":
        pairs = np.unique(rows.groups.astype(np.int64) * len(rows.classes) + y)
        y, unit = pairs % len(rows.classes), "group"
    n_folds = evidence.partitions[0].n_folds
    needed, reason = 2, "too few to be both trained on and tested"
    remedy = "Add rows, or merge rare classes in the file"
    if scheme == "holdout":
        needed = max(2, round(1 / evidence.resampling.test_size))
        reason = "too few to be in both sides of every holdout"
    elif scheme != "loo" and n_folds > 1:
        needed, reason = n_folds, f"too few to be in each of the {n_folds:,} folds"
        if scheme != "predefined":
            remedy = "Add rows, merge rare classes in the file, or lower resampling.folds (--folds)"
    counts = np.bincount(y)
    rare = [
        f"{rows.classes[label]!r} has {counted(counts[label], unit)}"
        for label in np.argsort(counts, kind="stable")
        if 0 < counts[label] < needed
    ]
    if rare:
        yield Finding(
            evidence.dataset.target,
            f"Class {joined(rare)}: {reason}. Figures by class, and their means, are unsteady "
            f"or undefined. {remedy}.",
        )


def imbalance(evidence: Inspection) -> Iterator[Finding]:
    if evidence.rows.classes is None:
        return
    counts = np.bincount(evidence.rows.y)
    share = counts.max() / evidence.n
    if share > _DOMINANT_SHARE:
        yield Finding(
            evidence.dataset.target,
            f"Always answering {evidence.rows.classes[counts.argmax()]!r} is right for "
            f"{share:.1%} of the rows, so accuracy says little. Judge by roc_auc, "
            "balanced_accuracy or average_precision: the first of `metrics` (--metric) leads.",
        )


def small_test_set(evidence: Inspection) -> Iterator[Finding]:
    """Few rows, or few groups, are tested in all the repeats together."""
    tested = np.zeros(evidence.n, bool)
    for split in evidence.partitions:
        tested |= split.test_fold >= 0
    n_tested = int(tested.sum())
    remedy = "More repeats add no data: only more of it helps."
    if n_tested < evidence.n and evidence.resampling.scheme == "holdout":
        remedy = f"Set {SCHEME} to kfold to test all {evidence.n:,} rows, or add data."
    if n_tested < _FEWEST_TEST_ROWS:
        doubt = "so the estimates are rough"
        if evidence.rows.classes is not None:
            margin = 50 * _Z_95 / math.sqrt(n_tested + _Z_95**2)  # Wilson's, at one half
            doubt = f"so an accuracy may be off by {margin:.0f} points either way"
        yield Finding(None, f"The splits test only {counted(n_tested, 'row')}, {doubt}. {remedy}")
    elif evidence.rows.groups is not None:
        n_groups = len(np.unique(evidence.rows.groups[tested]))
        if n_groups < _FEWEST_TEST_GROUPS:
            yield Finding(
                None,
                f"The splits test only {counted(n_groups, 'group')}, which says little about "
                f"new groups, however many rows they hold. {remedy}",
            )


def small_training_set(evidence: Inspection) -> Iterator[Finding]:
    """Groups that all begin early leave little past to train on before the last one appears."""
    if evidence.resampling.scheme != "temporal" or evidence.rows.groups is None:
        return
    split = evidence.partitions[0]
    largest = len(split.train(split.n_folds - 1))
    if largest < _LEAST_SHARE_TRAINED * evidence.n:
        yield Finding(
            None,
            f"No split trains on more than {largest:,} of the {evidence.n:,} rows, because each "
            "period tests new groups and nearly all groups begin early. To forecast for known "
            f"groups, remove {GROUP}; to predict for new ones, set {SCHEME} to kfold.",
        )
