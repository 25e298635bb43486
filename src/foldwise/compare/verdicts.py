"""The verdict on one dataset: what to do, then what the evidence allows, and no more.

Every number is written as in the report's tables.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, takewhile

from foldwise.compare.columns import build_table
from foldwise.compare.notes import WARNINGS, notes_in
from foldwise.compare.setting import BASELINE
from foldwise.compare.standings import Standings
from foldwise.compare.verdict_rows import (
    PairFinding,
    Record,
    as_leads,
    better_constant,
    grouped,
    records,
)
from foldwise.compare.verdict_text import Sentence, agree, amount, aside, names
from foldwise.score import Summary
from foldwise.wording import chance_text, p_text, percent, style_of_differences, style_of_estimates

_MOST_TOLD_IN_FULL = 4  # rivals of the best model that get a sentence of their own
_MOST_OTHER_LEADS = 3
_SLIGHT_P = 0.01
_OF_TESTS = {
    "repeated_t": "The test repeated_t treats repeats as new data. Between equally good models "
    "it names a winner most of the time; use `test: auto` for a verdict to rely on.",
    "welch": "Welch's test treats the scores as independent. If they come from overlapping "
    "training sets, as in cross-validation, it is optimistic; give the per-split scores instead.",
}


class Verdict:
    def __init__(self, standings: Standings, summaries: Sequence[Summary] = ()) -> None:
        self.standings, self.setting = standings, standings.setting
        self.title = standings.metric.title or standings.name.replace("_", " ")
        self.confidence = self.setting.comparison.confidence
        self.is_loss = standings.metric.higher_is_better is False
        self.ranked = list(standings.ranks)
        self.models = [model for model in self.ranked if model != BASELINE]
        self.baseline_answer = _only_answer(summaries, self.setting.classes)

        board = records(build_table("leaderboard", standings.leaderboard()))
        compared = records(build_table("comparisons", standings.comparisons))
        leads = as_leads(compared, board, self.is_loss, self.confidence)
        self.rows = {row["model"]: row for row in board}
        self.pairs = {frozenset((row["model_a"], row["model_b"])): row for row in leads}
        self.constant = better_constant(
            board, self.setting.chances.get(standings.name), self.is_loss
        )
        self.style = style_of_estimates(standings.metric.is_share, board)
        self.lead_style = style_of_differences(self.style, leads)

    def sentences(self) -> Iterator[Sentence]:
        if self.models:
            best, *rivals = self.models
            if rivals or BASELINE in self.ranked:
                yield "advice", self._advice()
            yield "estimate", self._estimate(best)
            yield from self._against_best(best, rivals)
            yield from self._among_the_rest(rivals)
            yield from self._against_baseline()
            yield from self._optimism()
        elif self.ranked:
            yield "estimate", f"{self._estimate(BASELINE)} No model has a value to set against it."
        if self.setting.reason:
            yield "metric", self.setting.reason
        yield from self._warnings()

    def _advice(self) -> str:
        useful, extent = self._useful(), self.setting.extent
        yardstick = "the baseline" if self.constant is None else "the best constant answer"
        goal = f"shown to beat {yardstick} on {self.title}"
        if not useful and (promising := self._promising()):
            return (
                f"Try {names(promising, 'or')}, but confirm it on more data: on {extent}, the lead "
                "over the baseline is not significant after adjusting for the number of pairs."
            )
        if not useful and len(self.models) == 1:
            return f"Do not use {self.models[0]} yet: on {extent}, it is not {goal}."
        if not useful:
            return f"Use none of these models yet: on {extent}, none is {goal}."
        unbeaten = [model for model in self.standings.among_best if model != BASELINE]
        # A model that ranks behind a beaten one escapes only by its wide interval.
        leading = list(takewhile(lambda model: model in unbeaten, self.models))
        unbeaten = leading if set(leading) & set(useful) else unbeaten
        chosen = [model for model in unbeaten if model in useful] or unbeaten or self.models[:1]
        return f"Use {names(chosen, 'or')}: {self._why(chosen, unbeaten, goal)}."

    def _useful(self) -> list[str]:
        beats, has_baseline = self.standings.beats, BASELINE in self.ranked
        above = [model for model in self.models if not has_baseline or beats(model, BASELINE)]
        return [model for model in above if self._clears_constant(model)]

    def _promising(self) -> list[str]:
        """Unbeaten models whose lead over the baseline would be significant, if tested alone."""
        if BASELINE not in self.ranked:
            return []
        pairs = {m: self._pair(m, BASELINE) for m in self.standings.among_best if m != BASELINE}
        return [
            model
            for model, pair in pairs.items()
            if pair["model_a"] == model
            and pair["p_value"] is not None
            and pair["p_value"] < 1 - self.confidence <= pair["p_adjusted"]
            and self._clears_constant(model)
        ]

    def _why(self, chosen: Sequence[str], unbeaten: Sequence[str], goal: str) -> str:
        if len(chosen) > 1:
            findings = {self._pair(*pair)["finding"] for pair in combinations(chosen, 2)}
            if findings == {PairFinding.TIED}:
                return f"they are tied on {self.title}"
            if all(self._is_within_rope(self._pair(*pair)) for pair in combinations(chosen, 2)):
                return "they are equivalent in practice"
            return f"{self.setting.extent} cannot tell them apart"
        others = [model for model in self.models if model not in chosen]
        if not others:
            return f"it beats the baseline on {self.title}"
        if all(self.standings.beats(chosen[0], other) for other in others):
            rest = others[0] if len(others) == 1 else "every other model"
            return f"it is better than {rest} on {self.title}"
        if len(unbeaten) > 1:
            return f"of the best models, only this one is {goal}"
        return "no other model beats it" if unbeaten else "it has the best estimate"

    def _estimate(self, model: str) -> str:
        row, style = self.rows[model], self.style
        value, bounds = style.value(row["estimate"]), style.interval(row)
        verb = {"accuracy": "right", "error": "wrong"}.get(self.standings.name)
        is_rate = verb and style.is_percent
        text = f"is {verb} {value} of the time" if is_rate else f"has {self.title} {value}"
        text += aside(bounds and f"{percent(self.confidence)} interval {bounds}")
        if model != BASELINE and BASELINE in self.ranked:
            whose = "the baseline"
            if self.baseline_answer is not None:
                whose = f'always answering "{self.baseline_answer}" (the baseline)'
            text += f", against {style.value(self.rows[BASELINE]['estimate'])} for {whose}"
        return f"{model} {text}{'; lower is better' * (self.is_loss and not is_rate)}."

    def _against_best(self, best: str, rivals: Sequence[str]) -> Iterator[Sentence]:
        pairs = [self._pair(best, rival) | {"rival": rival} for rival in rivals]
        found = grouped(pairs, "finding")
        ways = {
            PairFinding.BETTER: ("ahead", self._worse, "Also worse than {}"),
            PairFinding.TIED: ("tied", self._tied, "Also tied with {}"),
            PairFinding.EQUIVALENT: ("equivalent", self._equivalent, "Also equivalent to {}"),
            PairFinding.UNDECIDED: ("undecided", self._undecided, "Nor can {} be told apart from"),
        }
        for finding, (kind, tell, also) in ways.items():
            own = found.get(finding, [])
            told = len(own) if len(rivals) <= _MOST_TOLD_IN_FULL else 1
            for pair in own[:told]:
                yield kind, tell(pair) + (self._detectable(pair) if pair is own[0] else "")
            if rest := [pair["rival"] for pair in own[told:]]:
                yield kind, f"{also.format(best)}{':' * (kind != 'undecided')} {names(rest)}."
        if slight := [p["rival"] for p in found.get(PairFinding.BETTER, []) if self._is_slight(p)]:
            text = (
                f"With unstable learners, such as trees, a lead like that over {names(slight)} "
                "is sometimes luck. `test: calibrated_t` is the safer test."
            )
            yield "warning", text
        if untested := [pair["rival"] for pair in found.get(PairFinding.UNTESTED, [])]:
            yield "warning", f"Too few values are defined to test {best} against {names(untested)}."

    def _among_the_rest(self, models: Sequence[str]) -> Iterator[Sentence]:
        losers: dict[tuple[str, ...], list[str]] = {}
        for model in models:
            if better := tuple(other for other in models if self.standings.beats(other, model)):
                losers.setdefault(better, []).append(model)
        told = [
            f"{agree(worse, 'is', 'are')} worse than {names(better)}"
            for better, worse in losers.items()
        ]
        if len(told) > _MOST_OTHER_LEADS:
            yield "ahead", "More pairs differ among the others: see the table of comparisons."
        elif told:
            yield "ahead", f"Among the others, {'; '.join(told)}."

    def _against_baseline(self) -> Iterator[Sentence]:
        if BASELINE not in self.ranked:
            return
        beats = self.standings.beats
        better = [model for model in self.models if beats(model, BASELINE)]
        worse = [model for model in self.models if beats(BASELINE, model)]
        rest = [model for model in self.models if model not in better + worse]
        tied = [m for m in rest if self._pair(m, BASELINE)["finding"] == PairFinding.TIED]
        unclear = [model for model in rest if model not in tied]
        told = []
        if len(better) == len(self.models) > 1:
            told.append("Every model beats the baseline.")
        elif better and len(self.models) > 1:
            told.append(f"{agree(better, 'beats', 'beat')} the baseline.")
        elif better:
            pair = self._pair(better[0], BASELINE)
            told.append(f"{better[0]} beats the baseline by {self._lead(pair)}.")
        if tied:
            told.append(f"{agree(tied, 'is', 'are')} tied with the baseline.")
        if unclear:
            told.append(f"{names(unclear)} cannot be told apart from the baseline.")
        if worse:
            told.append(f"{agree(worse, 'is', 'are')} worse than the baseline.")
        yield "baseline", " ".join(told)
        if self.constant is not None:
            text = (
                "Always giving the best constant answer does better than the baseline: it has "
                f"{self.title} {self.style.value(self.constant)}."
            )
            if short := [model for model in self.models if not self._clears_constant(model)]:
                text += f" {agree(short, 'is', 'are')} not shown to beat that."
            yield "constant", text

    def _clears_constant(self, model: str) -> bool:
        if self.constant is None:
            return True
        worst_end = self.rows[model]["upper" if self.is_loss else "lower"]
        return worst_end is not None and (worst_end < self.constant) == self.is_loss

    def _optimism(self) -> Iterator[Sentence]:
        close = {self.standings.ranks[m] for m in self.standings.among_best if m != BASELINE}
        if len(close) > 1 and self._useful():
            text = (
                "The best estimate is a little optimistic, because luck helped to pick it. "
                "The learner `select` gives a fair estimate for picking the best model."
            )
            yield "optimism", text

    def _warnings(self) -> Iterator[Sentence]:
        rows = self.standings.rows
        if not rows:
            yield "warning", "No model was evaluated, so there is no verdict."
        if absent := [model for model in rows if model not in self.ranked]:
            reasons = " ".join(dict.fromkeys(rows[model]["note"] or "" for model in absent))
            yield "warning", f"{agree(absent, 'has', 'have')} no {self.title}. {reasons}".strip()
        yield from (("warning", _OF_TESTS[t]) for t in _OF_TESTS if t in self.standings.tests)
        for note, warning in WARNINGS.items():
            if noted := [m for m in self.models if note in notes_in(rows[m].get("note_codes"))]:
                yield "warning", warning.format(names(noted))

    def _worse(self, pair: Record) -> str:
        text = f"{pair['model_b']} is worse than {pair['model_a']} by {self._lead(pair)}."
        if self._is_within_rope(pair):
            text += f" That is less than the {self._amount(pair['rope'])} that would matter."
        return text

    def _tied(self, pair: Record) -> str:
        text = f"{pair['model_a']} and {pair['model_b']} are tied"
        if self._is_within_rope(pair):
            return f"{text}. {self._equivalent(pair)}"
        if pair["lower"] is None or pair["lower"] == pair["upper"]:
            return f"{text} on {self.setting.extent}."
        return f"{text}: they differ by {self._lead(pair)}."

    def _equivalent(self, pair: Record) -> str:
        chance = chance_text(pair["p_equivalent"]).replace(">", "over ")
        return (
            f"{pair['model_a']} and {pair['model_b']} are equivalent in practice: the probability "
            f"is {chance} that they differ by less than {self._amount(pair['rope'])}."
        )

    def _undecided(self, pair: Record) -> str:
        text = f"{pair['model_a']} and {pair['model_b']} cannot be told apart"
        if pair["p_value"] < 1 - self.confidence <= pair["p_adjusted"]:
            text += " after adjusting for the number of comparisons"
        return f"{text}: {pair['model_a']} leads by {self._lead(pair)}."

    def _detectable(self, pair: Record) -> str:
        if pair["finding"] != PairFinding.UNDECIDED:
            return ""
        stored = self.standings.of_pair(pair["model_a"], pair["model_b"], "detectable")
        if stored == float("inf"):
            return " This data is too small to detect any difference between them."
        if (pair["detectable"] or 0) > abs(pair["difference"]):
            least = self._amount(pair["detectable"])
            return f" Between them, this data can only detect differences above about {least}."
        return ""

    def _lead(self, pair: Record) -> str:
        """An interval that disagrees with the finding is left out: it is not adjusted."""
        bounds = self.lead_style.interval(pair)
        agrees = bounds and (pair["lower"] > 0 or pair["upper"] < 0) == bool(pair["winner"])
        is_own = pair["test"] != "five_by_two"  # that test has no interval
        has_p = pair["p_adjusted"] is not None and pair["finding"] != PairFinding.TIED
        is_adjusted = len(self.pairs) > 1 and self.setting.comparison.adjust != "none"
        return self._amount(pair["difference"]) + aside(
            bounds if agrees and is_own else None,
            "adjusted " * is_adjusted + p_text(pair["p_adjusted"], 1 - self.confidence)
            if has_p
            else None,
        )

    def _amount(self, difference: float) -> str:
        return amount(difference, self.lead_style, self.title)

    def _pair(self, first: str, second: str) -> Record:
        return self.pairs[frozenset((first, second))]

    def _is_slight(self, pair: Record) -> bool:
        is_liberal = pair["test"] == "corrected_t" and self.setting.can_be_halved
        return is_liberal and pair["p_value"] > _SLIGHT_P

    def _is_within_rope(self, pair: Record) -> bool:
        return (pair["p_equivalent"] or 0) >= self.confidence


def _only_answer(summaries: Sequence[Summary], classes: Sequence[str] | None) -> str | None:
    """The class that the baseline predicts, if it is the same in every split."""
    for summary in summaries:
        if summary.model == BASELINE and summary.classified is not None and classes:
            cells = summary.classified.cells[summary.classified.mean_counts > 0]
            if len(answers := set(cells % len(classes))) == 1:
                return classes[answers.pop()]
    return None
