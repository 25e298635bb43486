"""The tests that only compare, on all pairs of models at once.

Each takes the pairs, and a function that runs the test which would otherwise be used.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foldwise.compare.inference import mcnemar, standard_errors, student
from foldwise.compare.inference.contrasts import Pairs
from foldwise.compare.inference.student import Student, Tested
from foldwise.score.samples.sample import ratio

Usual = Callable[[], Tested]


def on_repeats(pairs: Pairs) -> Student:
    t = student.plain_t(pairs.values(lambda one: one.per_repeat))
    return replace(t, centre=pairs.centre).denoised(pairs.tolerance)


def repeated_t(pairs: Pairs, usual: Usual) -> Tested:
    note = "The classroom test takes repeats for new data, and often names a false winner."
    tested = Tested.by_t("repeated_t", on_repeats(pairs), pairs.alpha, note)
    return replace(tested, belief=usual().belief)


def five_by_two(pairs: Pairs, usual: Usual) -> Tested | None:
    if not pairs.has(lambda one: one.extra.scores):
        return None
    differences, main = pairs.values(lambda one: one.extra.scores), usual()
    statistic, p_value = student.five_by_two_f(differences, pairs.tolerance)
    return replace(
        main,
        test="five_by_two",
        statistic=statistic,
        p_value=p_value,
        detectable=lambda level: np.full(len(p_value), np.nan),
        direction=main.direction * (np.sign(differences.sum(1)) == main.direction),
        note=f"The difference and its interval come from the main splits, by {main.test}.",
    )


def mcnemar_test(pairs: Pairs, usual: Usual) -> Tested | None:
    if pairs.metric.row_test != "mcnemar" or not any(one.per_row for one in pairs.evidence):
        return None
    hits = np.array([one.per_row[0] for one in pairs.evidence])
    rows, totals = hits.shape[1], hits.sum(1)
    both = [np.count_nonzero(hits[a] & hits[b]) for a, b in zip(pairs.a, pairs.b, strict=True)]
    only_a, only_b = totals[pairs.a] - both, totals[pairs.b] - both
    counts = list(zip(only_a.tolist(), only_b.tolist(), strict=True))
    lower, upper = np.array([mcnemar.interval(*pair, rows, pairs.alpha) for pair in counts]).T
    lead = (only_a - only_b).astype(np.float64)
    # One more disagreement as a prior, so that agreeing on a few rows is not equivalence.
    error = np.sqrt(only_a + only_b + 1 - lead**2 / rows) / rows
    return Tested(
        "mcnemar",
        Student(lead / rows, error, np.full(len(lead), np.inf)),
        lower,
        upper,
        lead,
        np.array([mcnemar.p_value(*pair) for pair in counts]),
        lambda level: ratio([mcnemar.smallest_lead(sum(pair), level) for pair in counts], rows),
        np.sign(lead),
    )


def delong(pairs: Pairs, usual: Usual) -> Tested | None:
    if pairs.metric.row_test != "delong" or not any(one.per_row for one in pairs.evidence):
        return None
    errors = np.full(len(pairs.a), np.nan)
    for pair, (a, b) in enumerate(zip(pairs.a.tolist(), pairs.b.tolist(), strict=True)):
        if (first := pairs.evidence[a].per_row) and (second := pairs.evidence[b].per_row):
            errors[pair] = student.delong_error(first[0] - second[0], first[1] - second[1])
    z = Student(pairs.centre, errors, np.full_like(errors, np.inf))
    return Tested.by_t("delong", z.denoised(pairs.tolerance), pairs.alpha)


def bootstrap(pairs: Pairs, usual: Usual) -> Tested | None:
    if (t := standard_errors.bootstrap(pairs)) is None:
        return None
    return Tested.by_t("bootstrap", t.denoised(pairs.tolerance), pairs.alpha)
