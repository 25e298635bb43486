"""The tests that give a standard error, which serves one model's interval and a pair's test."""

from dataclasses import replace

import numpy as np

from foldwise.compare import student
from foldwise.compare.contrasts import Contrasts
from foldwise.compare.student import Student

# Unstable learners can vary this much more under leave-one-out than their test rows show.
_LEAVE_ONE_OUT_WIDENING = 3


def corrected_t(of: Contrasts) -> Student | None:
    if of.has(lambda one: one.replicates):
        return None
    values = of.values(lambda one: one.pseudo_values)
    return student.corrected_t(of.centre, values, of.splits.n_train, of.splits.n_test)


def one_repeat_t(of: Contrasts) -> Student | None:
    """The corrected t, with J at most the number of splits that test each row once."""
    if (found := corrected_t(of)) is None:
        return None
    overlap = of.splits.n_test.sum() / of.splits.n_train.sum()
    with_repeats = 1 / np.maximum(found.df + 1, 1) + overlap
    without = np.maximum(overlap / (1 + overlap) + overlap, with_repeats)
    return replace(found, error=found.error * np.sqrt(without / with_repeats))


def wide_bootstrap(of: Contrasts) -> Student | None:
    if not of.has(lambda one: one.replicates):
        return None
    units = max(evidence.n_units for evidence in of.evidence)
    found = student.bootstrap_t(of.centre, of.values(lambda one: one.replicates), units)
    return replace(found, error=_LEAVE_ONE_OUT_WIDENING * found.error)


def conservative_z(of: Contrasts) -> Student | None:
    if not of.has(lambda one: one.further.per_repeat):
        return None
    found = student.conservative_z(of.centre, of.values(lambda one: one.further.per_repeat))
    return or_spare(found, of.lack_extra_fits, of)


def spare_test(of: Contrasts) -> str:
    return "wide_bootstrap" if of.has(lambda one: one.replicates) else "one_repeat_t"


def or_spare(found: Student, lacks: np.ndarray, of: Contrasts) -> Student:
    """Where a model lacks the extra fits, a cautious error that needs none."""
    spare = one_repeat_t(of) or wide_bootstrap(of)
    assert spare is not None
    error, df = np.where(lacks, [spare.error, spare.df], [found.error, found.df])
    return Student(found.centre, error, df)
