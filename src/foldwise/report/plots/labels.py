"""Fitting users' names into a plot."""

import unicodedata
from functools import lru_cache

from foldwise.report.formatting import one_line

FONT_SIZE = 12
# Rounded up from DejaVu Sans, the wide font that Linux shows where Arial is missing.
_EMS = {
    character: ems
    for characters, ems in {
        "ijlIJ',. ": 0.32,
        "ftr/:;|-()[]!": 0.41,
        "csz_*?": 0.55,
        "w#+<=>^~&×−": 0.84,
        "mMW@%…—": 1.0,
    }.items()
    for character in characters
}


@lru_cache(maxsize=4096)
def width_of(text: str) -> float:
    """Estimate the text's width, generously, since the reader's browser chooses the font."""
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
    if character in _EMS:
        return _EMS[character]
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character.isascii():
        return 0.79 if character.isupper() else 0.64
    return 0.85 if character.isupper() else 0.72
