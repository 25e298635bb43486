"""The table of schemes: the ways of splitting, and all that other code needs to know of each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from foldwise.lazy import lazy


class SplitCounts(NamedTuple):
    """What the words for a dataset's splits are made from."""

    folds: int
    repeats: int
    groups: int | None
    test_size: float

    @classmethod
    def from_facts(cls, facts: Mapping[str, Any], test_size: float = 0) -> Self:
        """From a row of `tables/datasets`."""
        return cls(facts["folds"], facts["repeats"], facts["groups"], test_size)


@dataclass(frozen=True)
class SchemeType:
    description: str
    split: Callable[..., Any]  # (Rows, Resampling, Chance) -> the Partition of one repeat
    in_brief: Callable[[SplitCounts], str]  # for the terminal and the report's heading
    in_full: Callable[[SplitCounts], str]  # for the methods: "Models were evaluated by ..."
    keys: tuple[str, ...] = ()  # which of `folds`, `repeats` and `test_size` it uses
    can_shuffle: bool = False  # whether a statistical test may split the rows anew, at random
    by_time: bool = False  # whether each test period is trained on its past
    leaves_one_out: bool = False  # a row or a group
    is_predefined: bool = False  # by the user's own folds

    @property
    def is_random(self) -> bool:
        """Whether repeats differ. Such a scheme also follows `stratify`."""
        return "repeats" in self.keys


def _kfold_words(n: SplitCounts, times: str) -> str:
    return f"{n.repeats} {times} " * (n.repeats > 1) + f"{n.folds}-fold cross-validation"


def _holdout_words(n: SplitCounts) -> str:
    share = f"{'about ' * bool(n.groups)}{100 * n.test_size:.3g}% of the rows"
    return f"{n.repeats} random holdouts of {share}" if n.repeats > 1 else f"holding out {share}"


def _predefined_words(n: SplitCounts, before: str = "") -> str:
    return f"{before}{n.folds} predefined folds" if n.folds > 1 else "one predefined test set"


SCHEMES: dict[str, SchemeType] = {
    "kfold": SchemeType(
        "Divide the rows or groups into folds, and test on each fold in turn.",
        lazy("split.schemes:kfold"),
        lambda n: _kfold_words(n, "x"),
        lambda n: _kfold_words(n, "repeats of"),
        keys=("folds", "repeats"),
        can_shuffle=True,
    ),
    "holdout": SchemeType(
        "Test on a random share of the rows or groups, and train on the rest.",
        lazy("split.schemes:holdout"),
        lambda n: f"{n.repeats} holdouts" if n.repeats > 1 else "one holdout",
        _holdout_words,
        keys=("repeats", "test_size"),
        can_shuffle=True,
    ),
    "loo": SchemeType(
        "Leave out one row, or one group, at a time.",
        lazy("split.schemes:leave_one_out"),
        lambda n: "leave one group out" if n.groups else "leave-one-out",
        lambda n: f"leave-one-{'group-' * bool(n.groups)}out cross-validation",
        can_shuffle=True,
        leaves_one_out=True,
    ),
    "temporal": SchemeType(
        "Test on each period, trained on all that came before.",
        lazy("split.schemes:temporal"),
        lambda n: f"{n.folds} test periods, each trained on its past",
        lambda n: f"testing on {n.folds} successive periods, each trained on the earlier rows",
        keys=("folds",),
        by_time=True,
    ),
    "predefined": SchemeType(
        "Test on the folds of a column, or on a test file.",
        lazy("split.schemes:predefined"),
        _predefined_words,
        lambda n: _predefined_words(n, "cross-validation on "),
        is_predefined=True,
    ),
}

SCHEMES_USING = {
    key: tuple(name for name, scheme in SCHEMES.items() if key in scheme.keys)
    for key in ("folds", "repeats", "test_size")
}
