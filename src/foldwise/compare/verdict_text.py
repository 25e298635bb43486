"""Names and amounts as they stand in a verdict."""

from collections.abc import Sequence

from foldwise.wording import NumberStyle, listed

Sentence = tuple[str, str]  # its kind and its text

_MOST_NAMES = 6


def names(models: Sequence[str], conjunction: str = "and") -> str:
    shown = list(models)
    if len(shown) > _MOST_NAMES:
        one_of = "one of " * (conjunction == "or")
        shown[_MOST_NAMES - 1 :] = [f"{one_of}{len(shown) - _MOST_NAMES + 1} others"]
    return listed(shown, conjunction)


def agree(models: Sequence[str], singular: str, plural: str) -> str:
    """The names, and the verb that fits their number."""
    return f"{names(models)} {singular if len(models) == 1 else plural}"


def amount(difference: float, style: NumberStyle, title: str) -> str:
    unit = "percentage points" if style.is_percent else f"in {title}"
    return f"{style.number(difference)} {unit}"


def aside(*parts: str | None) -> str:
    """Those that exist, in parentheses."""
    present = ", ".join(filter(None, parts))
    return f" ({present})" if present else ""
