"""The one error that users see, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_CHOICES_SHOWN = 12


class InputError(ValueError):
    """Bad input or config. Each problem names its cause and the way out."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists the first few."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    names = list(by_folded.values())
    if not names:
        return "There are none to choose from."
    more = ", ..." if len(names) > _MOST_CHOICES_SHOWN else "."
    return f"Choose from: {', '.join(names[:_MOST_CHOICES_SHOWN])}{more}"
