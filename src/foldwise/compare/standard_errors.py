"""The tests that give a standard error, which serves one model's interval and a pair's test."""

from foldwise.compare import student
from foldwise.compare.contrasts import Contrasts
from foldwise.compare.student import Student


def corrected_t(of: Contrasts) -> Student | None:
    if of.has(lambda one: one.replicates):
        return None
    values = of.values(lambda one: one.pseudo_values)
    return student.corrected_t(of.centre, values, of.splits.n_train, of.splits.n_test)


def conservative_z(of: Contrasts) -> Student | None:
    if not of.has(lambda one: one.further.per_repeat):
        return None
    return student.conservative_z(of.centre, of.values(lambda one: one.further.per_repeat))
