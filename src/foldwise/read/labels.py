"""Labels: merging spellings of one label, and matching new cells to known labels."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from foldwise.domain import Ints

_WHOLE_WITH_POINT = re.compile(r"^(-?\d+)\.0+$")
_FROM_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?")


def tidy(label: str) -> str:
    return unicodedata.normalize("NFC", label).strip().strip("\0")


def label_key(label: str) -> str:
    """Equal for spellings of one label: Yes and yes, 1 and 1.0, but not 1 and 01."""
    return _WHOLE_WITH_POINT.sub(r"\1", tidy(label).translate(_FROM_FULL_WIDTH).casefold())


def _value_key(label: str) -> object:
    """Equal also for 1, 01 and True, since programs turn one into the other."""
    key = label_key(label)
    key = {"false": "0", "true": "1"}.get(key, key)
    return Decimal(key.replace(",", ".")) if _NUMBER.fullmatch(key) else key


def merge_spellings(
    spellings: Sequence[str | None], counts: Ints
) -> tuple[list[str | None], list[list[str]]]:
    """Each spelling's label, which is the commonest of its kind, and the sets that were merged."""
    alike = defaultdict(list)
    for position, spelling in enumerate(spellings):
        if spelling is not None:
            alike[label_key(spelling)].append((-counts[position], spelling, position))
    labels = list(spellings)
    merged = []
    for group in alike.values():
        group.sort()
        label = tidy(group[0][1])
        for *_, position in group:
            labels[position] = label
        if len(group) > 1:
            merged.append([spelling for _, spelling, _ in group])
    return labels, merged


def categorical(labels: Sequence[str | None], codes: Ints) -> pd.Series:
    """Rows that point into `labels`, as a category whose levels are sorted."""
    levels = sorted({label for label in labels if label is not None})
    position = {level: code for code, level in enumerate(levels)}
    recoded = np.array([-1 if label is None else position[label] for label in labels], np.int32)
    return pd.Series(pd.Categorical.from_codes(recoded[codes], pd.Index(levels, dtype="str")))


def respell(column: pd.Series, known: Sequence[str], loosely: bool) -> pd.Series:
    """The column with each label spelled as the one known label that it means, if any."""
    labels = list(column.cat.categories)
    exact = set(known)
    keys: list[Callable[[str], object]] = [label_key, _value_key]
    for key in keys:
        unmatched = [position for position, label in enumerate(labels) if label not in exact]
        if not unmatched:
            break
        meanings = defaultdict(list)
        for label in known:
            meanings[key(label)].append(label)
        for position in unmatched:
            label = labels[position]
            retyped = _NUMBER.fullmatch(label) or label in ("True", "False")
            if (loosely or retyped) and len(found := meanings.get(key(label), [])) == 1:
                labels[position] = found[0]
    return categorical([*labels, None], column.cat.codes.to_numpy())


def natural_key(label: str) -> tuple[object, ...]:
    """Sorts 2 before 10, and fold2 before fold10."""
    if _NUMBER.fullmatch(label):
        return (0, _value_key(label), label)
    parts = re.split(r"([0-9]+)", label.casefold())
    return (1, [Decimal(part) if i % 2 else part for i, part in enumerate(parts)], label)
