"""Numbers such as -999 that stand for a missing value."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from foldwise.checks.inspection import Finding, Inspection
from foldwise.checks.remedies import listing
from foldwise.domain import Floats
from foldwise.wording import counted

_USUAL_CODE = re.compile(r"-?(9+[6-9](\.9+)?|7{2,}|8{2,})|-[1-9]00+")
_MOST_CODES = 3  # at one end of a column, as in 997, 998 and 999
_MOST_SUSPECTS = 200
_FEWEST_OTHER_VALUES = 2
_TIMES_SPACING = 5
_LAST_REAL_YEAR = 2900


def missing_code(data: Inspection) -> Iterator[Finding]:
    """A round value far from all others, or a lone negative one."""
    columns = {data.sources[j]: data.X[:, j] for j in _suspects(data)}
    if not data.rows.has_classes:
        columns[data.dataset.target] = data.rows.y
    holding = defaultdict(list)
    for name, values in columns.items():
        for code in _codes_in(values):
            holding[code].append(name)
    for code, names in holding.items():
        cells = sum(int((columns[name] == code).sum()) for name in names)
        yield _finding(data, names, f"{code:.15g}", cells)
    for column in data.dataset.schema.columns:
        if column.kind == "date":
            dates = data.dataset.frame[column.name]
            if dates.min().year < _LAST_REAL_YEAR < (last := dates.max()).year:
                date = str(last).removesuffix(" 00:00:00")
                yield _finding(data, [column.name], date, int((dates == last).sum()))


def _finding(data: Inspection, names: list[str], code: str, cells: int) -> Finding:
    return Finding(
        names[0],
        f"In {listing(names)}, {code} is far from all other values ({counted(cells, 'cell')}), "
        f"and is read as a real value. If it is a code for missing, {data.remedies.missing}.",
    )


def _suspects(data: Inspection) -> list[int]:
    low, high = np.fmin.reduce(data.X), np.fmax.reduce(data.X)
    is_lone_negative = ((data.sample < 0) & (data.sample > low[:, None] + 10)).sum(axis=1) == 0
    return [
        int(j)
        for j in np.flatnonzero(data.is_number & (low < high))
        if _is_usual(low[j]) or _is_usual(high[j]) or (is_lone_negative[j] and low[j] < 0)
    ][:_MOST_SUSPECTS]


def _is_usual(value: float) -> bool:
    return bool(_USUAL_CODE.fullmatch(f"{value:.15g}"))


def _codes_in(values: Floats) -> list[float]:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    confirmed: list[float] = []
    for ordered, sizes in ((distinct, counts), (distinct[::-1], counts[::-1])):
        for k in range(min(_MOST_CODES, len(ordered) - _FEWEST_OTHER_VALUES), 0, -1):
            codes, rest = ordered[:k], ordered[k:]
            if _are_far(codes, rest, sizes) or (
                sizes[:k].sum() > 1 and _alone_negative(codes, rest)
            ):
                confirmed += codes.tolist()
                break
    return confirmed


def _are_far(codes: Floats, rest: Floats, counts: np.ndarray) -> bool:
    if not all(map(_is_usual, codes)):
        return False
    # A long tail, as of amounts that are mostly 0, needs a wider distance; so does a single cell.
    in_codes, in_rest = counts[: len(codes)], counts[len(codes) :]
    widths = 2 if in_rest.max() > in_rest.sum() / 2 or in_codes.sum() == 1 else 1
    return bool(abs(codes[-1] / 2 - rest[0] / 2) >= widths * abs(rest[-1] / 2 - rest[0] / 2))


def _alone_negative(codes: Floats, rest: Floats) -> bool:
    if (codes >= 0).any() or (codes % 1).any() or rest[0] < 0:
        return False
    return bool((rest[0] - codes[-1]) / _TIMES_SPACING >= np.diff(rest[:10]).max())
