"""Text as it is typed in options."""

from collections.abc import Sequence


def split_commas(values: Sequence[str] | None) -> list[str] | None:
    """An option may be repeated, or hold a list with commas."""
    if not values:
        return None
    return [item.strip() for value in values for item in value.split(",") if item.strip()]
