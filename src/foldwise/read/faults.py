"""Faults that know their config key, and gathering them to be told together."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from foldwise import limits
from foldwise.errors import InputError

_LONGEST_QUOTE = 40


class Fault(InputError):
    """One fault. `key` is the setting that corrects it, or None if the file is at fault."""

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(f"{message} ({key})" if key else message)
        self.message = message
        self.key = key


class Faults:
    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._problems: list[str] = []

    def add(self, message: str, key: str | None) -> None:
        self._problems.append(f"{message} ({self._prefix}{key})" if key else message)

    @contextmanager
    def gathered(self, key: str | None = None) -> Iterator[None]:
        """Note a fault in the block and carry on after it. `key` serves where it has none."""
        try:
            yield
        except Fault as fault:
            self.add(fault.message, fault.key or key)
        except MemoryError:
            self.add("The table does not fit in memory. Use fewer rows or columns.", key)

    def tell(self) -> None:
        if self._problems:
            raise InputError(*dict.fromkeys(self._problems)) from None


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def first_few(items: Iterable[object], most: int = 5) -> str:
    first = [quoted(i) if isinstance(i, str) else str(i) for i in islice(items, most + 1)]
    return ", ".join(first[:most]) + (" and more" if len(first) > most else "")


def refuse_over(limit: int, count: int, what: str, file: str) -> None:
    if count > limit:
        raise Fault(f"{file} is over the limit of {limit:,} {what}. Use a smaller table.")


def refuse_large_table(rows: int, columns: int, file: str) -> None:
    refuse_over(limits.ROWS, rows, "rows", file)
    refuse_over(limits.COLUMNS, columns, "columns", file)
    refuse_over(limits.CELLS, rows * columns, "cells", file)
