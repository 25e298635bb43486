"""Orange's tables, which have a row of types and a row of roles below the header."""

import re
from dataclasses import replace

import pyarrow.compute as pc

from foldwise.read.raw import Column, RawTable, guess

_TYPES = {"c", "continuous", "d", "discrete", "s", "string", "text", "t", "time"}
_ROLES = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S*)( +|$))*")
_SET_ASIDE = {"meta", "m", "ignore", "i", "weight", "w"}


def are_declarations(types: list[str], roles: list[str], numeric: list[int]) -> bool:
    """Whether two rows are types and roles. `numeric` columns hold numbers or dates below."""
    listing_values = [cell for cell in types if " " in cell]
    if not any(types) or set(types) - {"", *_TYPES, *listing_values}:
        return False
    if not all(map(_ROLES.fullmatch, roles)):
        return False
    if _TYPES & set(types) and "class" in roles:
        return True
    return any(types[j] in _TYPES for j in numeric if j < len(types))


def declared(column: Column, kind: str, roles: str) -> Column:
    if _SET_ASIDE & set(roles.split()):
        return replace(column, declared="set aside")
    if kind in ("d", "discrete") or " " in kind:
        text = pc.utf8_trim_whitespace(column.text())
        return Column(pc.if_else(pc.equal(text, "?"), None, text), "labels")
    return column


def note_declarations(table: RawTable, targets: list[str]) -> None:
    message = (
        "The two rows below the header are read as Orange's types and roles. Set read.skip_rows "
        "to 0 to read them as data."
    )
    table.checks.append(guess("orange", message))
    if len(targets) == 1 and targets[0] in table.columns:
        table.default_target = targets[0]


def is_class(roles: str) -> bool:
    return bool({"class", "c"} & set(roles.split()))
