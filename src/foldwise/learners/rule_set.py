"""RIPPER's rules for one class against the rest (Cohen, 1995)."""

import math
from typing import NamedTuple

import numpy as np

from foldwise.domain import Ints
from foldwise.learners.conditions import ConditionSearch, Mask, Rule, covered

_SURPLUS_BITS = 64  # how far past its shortest description a rule set may grow


class _Member(NamedTuple):
    rule: Rule
    rows: Ints  # all that it covers, whatever other rules do
    bits: float


class RuleSet:
    """Rules that cover the `positive` ones among `rows`, judged by description length."""

    def __init__(
        self,
        search: ConditionSearch,
        rows: Ints,
        positive: Mask,
        min_covered: int,
        random: np.random.RandomState,
    ) -> None:
        self._search, self._rows, self._positive = search, rows, positive
        self._min_covered, self._random = min_covered, random
        self._n_positive = int(positive[rows].sum())
        self._members: list[_Member] = []
        self._times_covered: Ints = np.zeros(len(positive), dtype=np.int32)

    def learn(self, optimizations: int) -> list[Rule]:
        self._cover_the_rest()
        for _ in range(optimizations):
            for position in range(len(self._members)):
                self._reconsider(position)
            self._cover_the_rest()
        return [member.rule for member in self._members]

    def _cover_the_rest(self) -> None:
        shortest = self._bits(self._members, *self._coverage(self._times_covered))
        while self._positive[rest := self._uncovered()].any():
            growing, pruning = self._divide(rest)
            rule = self._grow((), growing)
            if not rule:
                break
            hits, size = self._prefix_coverage(rule, pruning)
            member = self._member(rule[: 1 + ((hits + 1) / (size + 2)).argmax()])
            gained = member.rows[self._times_covered[member.rows] == 0]
            if self._positive[gained].mean() <= 0.5:
                break
            self._members.append(member)
            self._times_covered[member.rows] += 1
            bits = self._bits(self._members, *self._coverage(self._times_covered))
            shortest = min(shortest, bits)
            if bits > shortest + _SURPLUS_BITS:
                break
        self._members, self._times_covered, _ = self._compress(self._members, self._times_covered)

    def _reconsider(self, position: int) -> None:
        """Keep a rule, or swap it for one grown afresh or grown further from it."""
        original = self._members[position]
        self._times_covered[original.rows] -= 1
        growing, pruning = self._divide(self._uncovered())
        rivals = {original.rule: original}
        for start in ((), original.rule):
            if rule := self._grow(start, growing):
                hits, size = self._prefix_coverage(rule, pruning)
                # On rows that no other rule covers, this minimises the whole set's errors.
                rule = rule[: 1 + (2 * hits - size).argmax()]
                rivals[rule] = self._member(rule)

        def bits_with(member: _Member) -> float:
            times_covered = self._times_covered.copy()
            times_covered[member.rows] += 1
            members = [*self._members[:position], member, *self._members[position + 1 :]]
            return self._compress(members, times_covered)[2]

        best = min(rivals.values(), key=bits_with) if len(rivals) > 1 else original
        self._members[position] = best
        self._times_covered[best.rows] += 1

    def _compress(
        self, members: list[_Member], times_covered: Ints
    ) -> tuple[list[_Member], Ints, float]:
        """Drop, from the last, each rule that costs more bits than it saves."""
        times_covered = times_covered.copy()
        hits, size = self._coverage(times_covered)
        kept = []
        for member in reversed(members):
            own = member.rows[times_covered[member.rows] == 1]
            without = hits - int(np.count_nonzero(self._positive[own])), size - len(own)
            if self._exception_bits(*without) < self._exception_bits(hits, size) + member.bits:
                hits, size = without
                times_covered[member.rows] -= 1
            else:
                kept.append(member)
        return kept[::-1], times_covered, self._bits(kept, hits, size)

    def _grow(self, rule: Rule, rows: Ints) -> Rule:
        rows = covered(rule, self._search.columns, rows)
        while 0 < (positive := self._positive[rows]).sum() < len(rows):
            condition = self._search.best(rows, positive, self._min_covered)
            if condition is None:
                break
            rule = (*rule, condition)
            rows = covered((condition,), self._search.columns, rows)
        return rule

    def _divide(self, rows: Ints) -> tuple[Ints, Ints]:
        """Rows to grow on and rows to prune on, each with its share of the positives."""
        shuffled = self._random.permutation(rows)
        by_class = shuffled[self._positive[shuffled].argsort(kind="stable")[::-1]]
        prunes = np.arange(len(rows)) % 3 == 2
        return by_class[~prunes], by_class[prunes]

    def _prefix_coverage(self, rule: Rule, rows: Ints) -> Ints:
        """The positives and the rows that the first 1, 2, ... conditions cover."""
        counts = []
        for condition in rule:
            rows = covered((condition,), self._search.columns, rows)
            counts.append((self._positive[rows].sum(), len(rows)))
        return np.array(counts).T

    def _member(self, rule: Rule) -> _Member:
        size = len(rule)
        choices = max(self._search.n_conditions, size)
        # Halved, because many conditions say nearly the same.
        bits = (math.log2(size) + _subset_bits(choices, size)) / 2
        return _Member(rule, covered(rule, self._search.columns, self._rows), bits)

    def _uncovered(self) -> Ints:
        return self._rows[self._times_covered[self._rows] == 0]

    def _coverage(self, times_covered: Ints) -> tuple[int, int]:
        is_covered = times_covered > 0
        return int((is_covered & self._positive).sum()), int(is_covered.sum())

    def _bits(self, members: list[_Member], hits: int, size: int) -> float:
        return sum(member.bits for member in members) + self._exception_bits(hits, size)

    def _exception_bits(self, hits: int, size: int) -> float:
        """The cost of naming the errors among the covered rows, and among the others."""
        missed = self._n_positive - hits
        return _subset_bits(size, size - hits) + _subset_bits(len(self._rows) - size, missed)


def _subset_bits(size: int, chosen: int) -> float:
    """The bits that name `chosen` of `size` things."""
    return sum(part * math.log2(size / part) for part in (chosen, size - chosen) if part)
