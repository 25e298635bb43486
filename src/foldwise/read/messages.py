"""Quoting a file's content in an error, and refusing a table that is over a limit."""

from collections.abc import Iterable
from itertools import islice

from foldwise import limits
from foldwise.errors import KeyedError

_LONGEST_QUOTE = 40


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def first_few(items: Iterable[object], most: int = 5) -> str:
    first = [quoted(i) if isinstance(i, str) else str(i) for i in islice(items, most + 1)]
    return ", ".join(first[:most]) + (" and more" if len(first) > most else "")


def refuse_over(limit: int, count: int, what: str, file: str) -> None:
    if count > limit:
        raise KeyedError(f"{file} is over the limit of {limit:,} {what}. Use a smaller table.")


def refuse_large_table(rows: int, columns: int, file: str) -> None:
    refuse_over(limits.ROWS, rows, "rows", file)
    refuse_over(limits.COLUMNS, columns, "columns", file)
    refuse_over(limits.CELLS, rows * columns, "cells", file)
