"""The repeat and the fold that other tools spell in one label, such as Fold01.Rep1."""

import re

import pandas as pd

from foldwise.frames import STR

_REPEAT = r"rep(?:eat)?[\W_]?(\d+)"
_FOLD = r"fold[\W_]?(\d+)"
_DRAWN_ANEW = r"(?:resample|bootstrap|slice|training)[\W_]?\d+"


def with_repeats(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with a column `repeat` too, if the labels in its column `fold` tell one."""
    if "fold" not in frame or "repeat" in frame:
        return frame
    labels = frame["fold"].astype(STR)
    repeat, fold = (labels.str.extract(part, re.IGNORECASE)[0] for part in (_REPEAT, _FOLD))
    if repeat.notna().all() and fold.notna().all():
        return frame.assign(repeat=repeat.astype(int), fold=fold.astype(int))
    if labels.str.fullmatch(_DRAWN_ANEW, case=False, na=False).all():
        return frame.assign(repeat=labels, fold=0)
    return frame
