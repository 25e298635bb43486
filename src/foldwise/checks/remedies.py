"""Phrases that several checks use."""

from collections.abc import Sequence

from foldwise.wording import listed

DROP = "`drop` (--drop)"
GROUP = "`group` (--group)"
SCHEME = "resampling.scheme (--scheme)"
_MOST_LISTED = 5


def listing(names: Sequence[str]) -> str:
    return joined([repr(name) for name in names])


def joined(phrases: Sequence[str]) -> str:
    """The first few, and how many more there are."""
    shown = list(phrases[:_MOST_LISTED])
    if len(phrases) > _MOST_LISTED:
        shown.append(f"{len(phrases) - _MOST_LISTED:,} more")
    return listed(shown)
