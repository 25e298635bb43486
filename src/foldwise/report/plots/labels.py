"""Fitting users' names into a plot."""

import unicodedata

from foldwise.report.words import one_line

FONT_SIZE = 12


def width_of(text: str) -> float:
    """A generous estimate, since the reader's browser chooses the font."""
    return FONT_SIZE * sum(map(_ems, text))


def shortened(text: str, room: float) -> str:
    """Cut from the middle, because related names differ at their ends."""
    text = one_line(text)
    if width_of(text) <= room:
        return text
    for kept in range(min(len(text) // 2, 60), 0, -1):
        if width_of(short := f"{text[:kept]}…{text[-kept:]}") <= room:
            return short
    return "…"


def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MW@%…":
        return 1.0
    if character in "ijlft.,:;'|!() ":
        return 0.31
    if character in "mw" or character.isupper():
        return 0.8
    return 0.57 if character.isascii() else 0.68
