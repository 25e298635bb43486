"""The tests that give a standard error, which serves one model's interval and a pair's test."""

from dataclasses import replace

import numpy as np

from foldwise.compare.inference import student
from foldwise.compare.inference.contrasts import Contrasts
from foldwise.compare.inference.student import Student

# Unstable learners can vary this much more under leave-one-out than their test rows show.
_LEAVE_ONE_OUT_WIDENING = 3


def corrected_t(contrasts: Contrasts) -> Student | None:
    if contrasts.has(lambda one: one.replicates):
        return None
    values = contrasts.values(lambda one: one.pseudo_values)
    return student.corrected_t(
        contrasts.centre, values, contrasts.splits.n_train, contrasts.splits.n_test
    )


def one_repeat_t(contrasts: Contrasts) -> Student | None:
    """The corrected t, with J at most the number of splits that test each row once."""
    if (t := corrected_t(contrasts)) is None:
        return None
    overlap = contrasts.splits.n_test.sum() / contrasts.splits.n_train.sum()
    with_repeats = 1 / np.maximum(t.df + 1, 1) + overlap
    without = np.maximum(overlap / (1 + overlap) + overlap, with_repeats)
    return replace(t, error=t.error * np.sqrt(without / with_repeats))


def bootstrap(contrasts: Contrasts) -> Student | None:
    if not contrasts.has(lambda one: one.replicates):
        return None
    units = max(evidence.n_units for evidence in contrasts.evidence)
    replicates = contrasts.values(lambda one: one.replicates)
    return student.bootstrap_t(contrasts.centre, replicates, units)


def wide_bootstrap(contrasts: Contrasts) -> Student | None:
    t = bootstrap(contrasts)
    return t and replace(t, error=_LEAVE_ONE_OUT_WIDENING * t.error)


def conservative_z(contrasts: Contrasts) -> Student | None:
    if not contrasts.has(lambda one: one.extra.per_repeat):
        return None
    z = student.conservative_z(contrasts.centre, contrasts.values(lambda one: one.extra.per_repeat))
    return with_fallback(z, contrasts.lack_extra_fits, contrasts)


def fallback_test(contrasts: Contrasts) -> str:
    return "wide_bootstrap" if contrasts.has(lambda one: one.replicates) else "one_repeat_t"


def with_fallback(t: Student, lacks: np.ndarray, contrasts: Contrasts) -> Student:
    """Give the models that lack the extra fits a cautious error that needs none."""
    fallback = one_repeat_t(contrasts) or wide_bootstrap(contrasts)
    assert fallback is not None
    error, df = np.where(lacks, [fallback.error, fallback.df], [t.error, t.df])
    return Student(t.centre, error, df)
