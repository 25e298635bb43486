"""Names and amounts as they stand in a verdict."""

from collections.abc import Sequence

from foldwise.config.run import BASELINE, CHEAPEST_ANSWER
from foldwise.wording import NumberStyle, some_of

Sentence = tuple[str, str]  # its kind and its text

_MOST_NAMES = 6
_SHORT_NAMES = {BASELINE: "the baseline", CHEAPEST_ANSWER: "the cheapest constant answer"}


def short_name(model: str) -> str:
    """A model's name in running text."""
    return _SHORT_NAMES.get(model, model)


def names(models: Sequence[str], conjunction: str = "and") -> str:
    return some_of(models, conjunction, _MOST_NAMES)


def agree(models: Sequence[str], singular: str, plural: str) -> str:
    """The names, and the verb that fits their number."""
    return f"{names(models)} {singular if len(models) == 1 else plural}"


def amount(difference: float, style: NumberStyle, title: str) -> str:
    unit = "percentage points" if style.is_percent else f"in {title}"
    return f"{style.number(difference)} {unit}"


def aside(*parts: str | None) -> str:
    """Put the parts that exist in parentheses."""
    present = ", ".join(filter(None, parts))
    return f" ({present})" if present else ""
