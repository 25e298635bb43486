"""Paired tests of one metric, on all pairs of models at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldwise.compare import mcnemar, student
from foldwise.compare.intervals import ROUNDING
from foldwise.compare.setting import Setting
from foldwise.compare.student import Student
from foldwise.domain import Floats
from foldwise.score import Summary
from foldwise.score.sample import defined_mean, ratio


@dataclass(frozen=True)
class Tested:
    """One entry per pair, for a minus b."""

    test: str
    belief: Student  # the difference and its uncertainty, for the Bayesian probabilities
    lower: Floats
    upper: Floats
    statistic: Floats
    p_value: Floats
    detectable: Callable[[float], Floats]  # the smallest difference that passes at a level
    direction: Floats  # of the lead that the test saw; 0 where it contradicts the difference
    note: str | None = None

    @classmethod
    def by_t(cls, test: str, t: Student, alpha: float, note: str | None = None) -> "Tested":
        bounds = t.centre - t.margin(alpha), t.centre + t.margin(alpha)
        return cls(test, t, *bounds, t.statistic, t.p_value, t.margin, np.sign(t.centre), note)


class Pairs:
    """The pairs of models in the order given: (0, 1), (0, 2), ..., (1, 2), ..."""

    def __init__(self, setting: Setting, name: str, summaries: Sequence[Summary]) -> None:
        self.setting, self.name, self.summaries = setting, name, summaries
        self.alpha = 1 - setting.comparison.confidence
        self.a, self.b = np.triu_indices(len(summaries), 1)
        self.evidence = [summary.evidence[name] for summary in summaries]
        if setting.metrics[name].higher_is_better is None:
            self.evidence = [e.mirrored() if e.estimate > 1 else e for e in self.evidence]
        self.estimates = np.array([evidence.estimate for evidence in self.evidence])
        sizes = np.nan_to_num([defined_mean(np.abs(e.scores)) for e in self.evidence])
        sizes = np.fmax(sizes, np.abs(self.estimates))
        self.tolerance = ROUNDING * np.maximum(sizes[self.a], sizes[self.b])

    def test(self) -> Tested:
        chosen = self.setting.comparison.test
        if chosen == "conservative_z" and self._have("halves"):
            return self._by_t(
                chosen, student.conservative_z(self._difference, self._gaps("halves"))
            )
        usual = self._usual_test()
        if chosen == "repeated_t":
            note = "The classroom test takes repeats for new data, and often names a false winner."
            return replace(
                Tested.by_t(chosen, self.repeated_t, self.alpha, note), belief=usual.belief
            )
        if chosen == "five_by_two" and self._have("five_by_two"):
            return self._five_by_two(usual)
        return usual

    @cached_property
    def repeated_t(self) -> Student:
        found = student.plain_t(self._gaps("per_repeat"))
        return replace(found, centre=self._difference).denoised(self.tolerance)

    @cached_property
    def _difference(self) -> Floats:
        """Over the splits on which both models have a value."""
        if self._have("terms"):
            return defined_mean(self._gaps("terms"))
        return self.estimates[self.a] - self.estimates[self.b]

    def _usual_test(self) -> Tested:
        if not self._have("replicates"):
            splits = self.summaries[0].splits
            values = self._gaps("pseudo_values")
            found = student.corrected_t(self._difference, values, splits.n_train, splits.n_test)
            return self._by_t("corrected_t", found)
        if self.setting.comparison.test != "bootstrap":
            if self.name in ("accuracy", "error") and self._have("is_right"):
                return self._mcnemar()
            if self._have("placements"):
                return self._delong()
        units = max(evidence.n_units for evidence in self.evidence)
        found = student.bootstrap_t(self._difference, self._gaps("replicates"), units)
        return self._by_t("bootstrap", found)

    def _mcnemar(self) -> Tested:
        marks = [evidence.is_right for evidence in self.evidence]
        right = np.array(marks) if self.name == "accuracy" else ~np.array(marks)
        rows = right.shape[1]
        both = [np.count_nonzero(right[a] & right[b]) for a, b in zip(self.a, self.b, strict=True)]
        totals = right.sum(1)
        only_a, only_b = totals[self.a] - both, totals[self.b] - both
        counts = list(zip(only_a.tolist(), only_b.tolist(), strict=True))
        lower, upper = np.array([mcnemar.interval(*pair, rows, self.alpha) for pair in counts]).T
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

    def _delong(self) -> Tested:
        errors = np.full(len(self.a), np.nan)
        for pair, (a, b) in enumerate(zip(self.a, self.b, strict=True)):
            first, second = self.evidence[a].placements, self.evidence[b].placements
            if first is not None and second is not None:
                errors[pair] = student.delong_error(first[0] - second[0], first[1] - second[1])
        return self._by_t("delong", Student(self._difference, errors, np.full_like(errors, np.inf)))

    def _five_by_two(self, usual: Tested) -> Tested:
        differences = self._gaps("five_by_two")
        statistic, p_value = student.five_by_two_f(differences, self.tolerance)
        agrees = np.sign(differences.sum(1)) == usual.direction
        return replace(
            usual,
            test="five_by_two",
            statistic=statistic,
            p_value=p_value,
            detectable=lambda level: np.full(len(p_value), np.nan),
            direction=usual.direction * agrees,
            note=f"The difference and its interval come from the main splits, by {usual.test}.",
        )

    def _by_t(self, test: str, found: Student) -> Tested:
        return Tested.by_t(test, found.denoised(self.tolerance), self.alpha)

    def _have(self, field: str) -> bool:
        return any(getattr(evidence, field) is not None for evidence in self.evidence)

    def _gaps(self, field: str) -> Floats:
        given = [getattr(evidence, field) for evidence in self.evidence]
        width = next((len(v) for v in given if v is not None), len(self.evidence[0].scores))
        values = np.array([np.full(width, np.nan) if v is None else v for v in given])
        return values[self.a] - values[self.b]
