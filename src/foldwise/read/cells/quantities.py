"""Noticing labels that are really quantities, in a spelling that cannot be read."""

import pyarrow.compute as pc

from foldwise.domain import Check
from foldwise.read.cells.values import Spellings
from foldwise.read.messages import first_few
from foldwise.read.raw import matches

# 12 kg, (1,200), <0.5, 1h30, 3 janv. 2021, USD 12, PT5M and févr. 2021, but not the code C85.
_QUANTITY = (
    r"(?:[-+−(<>≤≥~\p{Sc} ]*|(?:[A-Z]{3}|[A-Z]{1,2}\$|Rs\.?|kr\.?) |[A-Z]{1,2}\$)\.?\d.{0,30}"
    r"|PT?(?:[\d.]+[YMWDHS]T?)+|\pL+\.?,? (?:\d.*)?(?:19|20)\d\d\b.{0,15}"
)
_FEWEST_LEVELS = 10
_MOST_FORMS = 24  # twelve months, with and without a time
_NEARLY_ALL = 0.9


def unread_quantity(cells: Spellings) -> list[Check]:
    n_levels = int(cells.filled.sum())
    if n_levels < _FEWEST_LEVELS or not cells.has_digits:
        return []
    alike = matches(cells.text, _QUANTITY)
    if cells.counts[alike].sum() < _NEARLY_ALL * cells.counts[cells.filled].sum():
        return []
    forms = pc.replace_substring_regex(cells.text.filter(alike), r"[\d.,]+", "0").unique()
    if len(forms) > min(_MOST_FORMS, n_levels / 2):
        return []
    message = (
        f"{cells.name!r} looks like numbers or dates, such as "
        f"{first_few(cells.examples(alike)[:2])}, but this spelling is read as {n_levels:,} "
        "unrelated labels. Write plain numbers, or dates such as 2024-01-31. If they are labels, "
        "list the column under categorical."
    )
    return [Check("unread_quantity", cells.name, message)]
