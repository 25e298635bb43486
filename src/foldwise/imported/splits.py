"""What other tools' labels of splits tell, as Fold01.Rep1 tells the repeat and the fold."""

import re

import pandas as pd

from foldwise.frames import STR

_REPEAT = r"rep(?:eat)?[\W_]?(\d+)"
_FOLD = r"fold[\W_]?(\d+)"
_DRAWN_ANEW = r"(?:resample|bootstrap|slice|training)[\W_]?\d+"
_BOOTSTRAP = r"bootstrap[\W_]?\d+"
_OF_TRAINING_ROWS = ("Apparent", "AllData")  # in rsample, and in caret


def without_training_scores(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The frame without the split that is tested on its own training rows, and a warning of it."""
    if "fold" not in frame or not (is_own := frame["fold"].isin(_OF_TRAINING_ROWS)).any():
        return frame, []
    label = frame["fold"][is_own].iloc[0]
    return frame[~is_own], [f"The split {label!r} tests its own training rows, so it is left out."]


def with_repeats(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with a column `repeat` too, if the labels in its column `fold` tell one."""
    if "fold" not in frame or "repeat" in frame:
        return frame
    labels = frame["fold"].astype(STR)
    repeat, fold = (labels.str.extract(part, re.IGNORECASE)[0] for part in (_REPEAT, _FOLD))
    if repeat.notna().all() and fold.notna().all():
        return frame.assign(repeat=pd.to_numeric(repeat), fold=pd.to_numeric(fold))
    if _all_match(labels, _DRAWN_ANEW):
        return frame.assign(repeat=labels, fold=0)
    return frame


def are_bootstraps(repeats: pd.Series) -> bool:
    return _all_match(repeats, _BOOTSTRAP)


def _all_match(labels: pd.Series, pattern: str) -> bool:
    return bool(labels.astype(STR).str.fullmatch(pattern, case=False, na=False).all())
