"""Text on its way from and to the terminal."""

import re
from collections.abc import Sequence

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Users' text must not steer the terminal."""
    return _CONTROL.sub(lambda control: repr(control[0])[1:-1], str(text))


def split_commas(values: Sequence[str] | None) -> list[str] | None:
    """An option may be repeated, or hold a list with commas."""
    if not values:
        return None
    return [item.strip() for value in values for item in value.split(",") if item.strip()]
