"""The verdict on one dataset, in plain sentences: what the evidence allows, and no more."""

from collections.abc import Iterator, Sequence

import numpy as np

from foldwise.compare.notes import WARNINGS, notes_in
from foldwise.compare.setting import BASELINE
from foldwise.compare.standings import Standings
from foldwise.compare.verdict_text import agree, names, number, p_text, points
from foldwise.wording import percent

Sentence = tuple[str, str]  # its kind and its text

_MOST_TOLD_IN_FULL = 4  # rivals of the best model that get a sentence of their own
_MOST_OTHER_LEADS = 3
_MOST_DIGITS = 6
_SLIGHT_P = 0.01
_OF_TESTS = {
    "repeated_t": "The test repeated_t takes repeats for new data. Between equally good models "
    "it names a winner most of the time; use `test: auto` for a verdict to rely on.",
    "welch": "Welch's test takes the scores for independent. If they come from overlapping "
    "training sets, as in cross-validation, it is optimistic; give the per-split scores instead.",
}


class Verdict:
    def __init__(self, standings: Standings) -> None:
        self.standings, self.setting = standings, standings.setting
        self.metric, self.confidence = standings.name, self.setting.comparison.confidence
        self.in_points = standings.metric.in_points
        self.ranked = list(standings.ranks)
        self.models = [model for model in self.ranked if model != BASELINE]

    def sentences(self) -> Iterator[Sentence]:
        if self.setting.reason:
            yield "metric", self.setting.reason
        if self.models:
            yield "estimate", self._estimate(self.models[0])
            yield from self._against_baseline()
            yield from self._against_best(self.models[0], self.models[1:])
            yield from self._among_the_rest(self.models[1:])
            yield from self._best()
        elif self.ranked:
            yield "estimate", f"{self._estimate(BASELINE)} No model has a value to set against it."
        yield from self._warnings()

    def _estimate(self, model: str) -> str:
        row, in_points = self.standings.rows[model], self.standings.metric.in_points
        for digits in range(3, _MOST_DIGITS + 1):
            shown = [
                f"{value:.{digits}f}" if in_points else number(value, digits)
                for value in (row["estimate"], row["lower"], row["upper"])
            ]
            hides_width = shown[1] == shown[2] and row["lower"] < row["upper"]
            seems_perfect = in_points and row["estimate"] < float(shown[0]) == 1
            if not (hides_width or seems_perfect):
                break
        bounds = f" ({percent(self.confidence)} interval {shown[1]} to {shown[2]})"
        bounds = "" if np.isnan(row["lower"]) else bounds
        ranks = self.standings.ranks
        is_alone_on_top = len(ranks) > 1 and [m for m in ranks if ranks[m] == 1] == [model]
        best = ", the best estimate here" if is_alone_on_top else ""
        return f"{model} has {self.metric} {shown[0]}{bounds}{best}."

    def _against_baseline(self) -> Iterator[Sentence]:
        if BASELINE not in self.ranked:
            return
        beats = self.standings.beats
        better = [model for model in self.models if beats(model, BASELINE)]
        worse = [model for model in self.models if beats(BASELINE, model)]
        unclear = [model for model in self.models if model not in better + worse]
        if len(better) == len(self.models) > 1:
            yield "baseline", f"Every model beats the baseline on {self.metric}."
        elif better:
            yield "baseline", f"{agree(better, 'beats', 'beat')} the baseline on {self.metric}."
        if unclear and not better:
            yield "baseline", f"No model is shown to beat the baseline on {self.metric}."
        elif unclear:
            yield "baseline", f"{names(unclear)} cannot be told from the baseline."
        if worse:
            yield "baseline", f"{agree(worse, 'is', 'are')} worse than the baseline."

    def _against_best(self, best: str, rivals: Sequence[str]) -> Iterator[Sentence]:
        by_kind: dict[str, list[str]] = {"ahead": [], "equivalent": [], "undecided": []}
        untested = []
        for rival in rivals:
            if np.isnan(self.standings.of_pair(best, rival, "p_value")):
                untested.append(rival)
            elif self.standings.of_pair(best, rival, "winner"):
                by_kind["ahead"].append(rival)
            else:
                by_kind["equivalent" if self._alike(best, rival) else "undecided"].append(rival)
        tell = {"ahead": self._ahead, "equivalent": self._equivalent, "undecided": self._undecided}
        also = {
            "ahead": f"{best} is also ahead of",
            "equivalent": f"{best} is also equivalent to",
            "undecided": f"Nor can {best} be told from",
        }
        for kind, models in by_kind.items():
            told = len(models) if len(rivals) <= _MOST_TOLD_IN_FULL else 1
            for rival in models[:told]:
                yield kind, tell[kind](best, rival)
            if models[told:]:
                yield kind, f"{also[kind]} {names(models[told:])}."
        if slight := [rival for rival in by_kind["ahead"] if self._is_slight(best, rival)]:
            text = (
                f"With unstable learners, such as trees, a lead like that over {names(slight)} "
                "is sometimes luck. `test: conservative_z` is the stricter check."
            )
            yield "warning", text
        if untested:
            yield "warning", f"Too few values are defined to test {best} against {names(untested)}."

    def _among_the_rest(self, models: Sequence[str]) -> Iterator[Sentence]:
        leads = {m: [other for other in models if self.standings.beats(m, other)] for m in models}
        winners: dict[tuple[str, ...], list[str]] = {}
        for model, beaten in leads.items():
            if beaten:
                winners.setdefault(tuple(beaten), []).append(model)
        told = [
            f"{agree(ahead, 'is', 'are')} ahead of {names(beaten)}"
            for beaten, ahead in winners.items()
        ]
        if len(told) > _MOST_OTHER_LEADS:
            count, pairs = sum(map(len, leads.values())), len(models) * (len(models) - 1) // 2
            yield "ahead", f"Of the other {pairs} pairs, {count} have a winner: see comparisons."
        elif told:
            yield "ahead", f"Among the others, {'; '.join(told)}."

    def _best(self) -> Iterator[Sentence]:
        best = self.standings.among_best
        if len(self.models) < 2:
            return
        if len(best) > 2:
            yield "best", f"Any of {names(best)} could be the best."
        if len(set(best) - {BASELINE}) > 1:
            text = (
                f"The best of {len(self.models)} estimates is optimistic, as luck helped to pick "
                "it. Evaluating the learner `select` gives a fair estimate of taking the best."
            )
            yield "optimism", text

    def _warnings(self) -> Iterator[Sentence]:
        rows = self.standings.rows
        if not rows:
            yield "warning", "No model was evaluated, so there is no verdict."
        if absent := [model for model in rows if model not in self.ranked]:
            reasons = " ".join(dict.fromkeys(rows[model]["note"] or "" for model in absent))
            yield "warning", f"{agree(absent, 'has', 'have')} no {self.metric}. {reasons}".strip()
        if self.standings.test in _OF_TESTS:
            yield "warning", _OF_TESTS[self.standings.test]
        for note, warning in WARNINGS.items():
            if noted := [m for m in self.models if note in notes_in(rows[m].get("note_codes"))]:
                yield "warning", warning.format(names(noted))

    def _ahead(self, first: str, second: str) -> str:
        if self.standings.beats(second, first):  # on the splits that both could be scored on
            first, second = second, first
        lead, bounds = self._lead(first, second)
        is_own_interval = self.standings.test != "five_by_two"  # that test has none
        interval = f"{percent(self.confidence)} interval {bounds}, " if is_own_interval else ""
        text = (
            f"{first} is ahead of {second} by {lead} {'of' if self.in_points else 'in'} "
            f"{self.metric} ({interval}{self._p(first, second)})."
        )
        if self._alike(first, second):
            text += f" That is within the {self._rope()} taken not to matter."
        return text

    def _equivalent(self, first: str, second: str) -> str:
        chance = self.standings.of_pair(first, second, "p_equivalent")
        told = "over 99%" if chance > 0.99 else f"{chance:.0%}"
        return (
            f"{first} and {second} are equivalent in practice: the probability is {told} that "
            f"they differ by less than {self._rope()} {'of' if self.in_points else 'in'} "
            f"{self.metric}."
        )

    def _undecided(self, first: str, second: str) -> str:
        def of_pair(column: str) -> float:
            return self.standings.of_pair(first, second, column)

        lead, bounds = self._lead(first, second)
        lead = lead if self.in_points else f"{lead} in {self.metric}"
        text = f"{first} and {second} cannot be told apart on {self.setting.extent}"
        if of_pair("lower") * of_pair("upper") <= 0:
            text += f" ({lead}, interval {bounds})."
        elif of_pair("p_value") < 1 - self.confidence <= of_pair("p_adjusted"):
            text += f" once all the comparisons are allowed for ({lead}, {self._p(first, second)})."
        else:
            text += f" ({lead}, {self._p(first, second)})."
        if np.isinf(of_pair("detectable")):
            text += " No gap could show on so little data."
        elif of_pair("detectable") > abs(of_pair("difference")):
            text += (
                f" Only a gap of about {self._amount(of_pair('detectable'))} or more could show."
            )
        return text

    def _is_slight(self, first: str, second: str) -> bool:
        is_liberal = self.standings.test == "corrected_t" and self.setting.can_be_halved
        return is_liberal and self.standings.of_pair(first, second, "p_value") > _SLIGHT_P

    def _alike(self, first: str, second: str) -> bool:
        return bool(self.standings.of_pair(first, second, "p_equivalent") >= self.confidence)

    def _lead(self, first: str, second: str) -> tuple[str, str]:
        """By how much the first is better, and the interval of that."""
        columns = ("model_a", "difference", "lower", "upper")
        model_a, *values = (self.standings.of_pair(first, second, column) for column in columns)
        is_loss = self.standings.metric.higher_is_better is False
        lead, *bounds = (value if (model_a == first) != is_loss else -value for value in values)
        shown = points if self.in_points else number
        return self._amount(lead), " to ".join(map(shown, sorted(bounds)))

    def _amount(self, value: float) -> str:
        return f"{points(value)} points" if self.in_points else number(value)

    def _rope(self) -> str:
        return self._amount(self.setting.ropes[self.metric])

    def _p(self, first: str, second: str) -> str:
        p_value = self.standings.of_pair(first, second, "p_adjusted")
        is_adjusted = len(self.ranked) > 2 and self.setting.comparison.adjust != "none"
        return ("adjusted " if is_adjusted else "") + p_text(p_value, 1 - self.confidence)
