"""Cutting lines into cells, and guessing what separates them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from foldwise import limits
from foldwise.read.cells.numbers import is_number
from foldwise.read.raw import Wanted, name_key

SPACES = "spaces"
NAMES = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", SPACES: "runs of spaces"}
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*+)"(?!\S)|(\S+)')
_CELLS_LOOKED_AT = 500
_LINES_LOOKED_AT = 120


def records(lines: Iterable[str], separator: str, padded: bool) -> Iterator[tuple[int, list[str]]]:
    """Each record with the number of lines read so far. `padded`: spaces follow a separator."""
    if separator == SPACES:
        for number, line in enumerate(lines, 1):
            if '"' in line:
                cells = _SPACED_CELL.findall(line)
                yield number, [bare or quoted.replace('""', '"') for quoted, bare in cells]
            else:
                yield number, line.split()
        return
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded)
    for row in reader:
        yield reader.line_num, row


def _fit(head: list[str], separator: str) -> tuple[int, float]:
    """How many lines have the usual number of cells, and the share of numbers among them."""
    lengths: Counter[int] = Counter()
    cells: list[list[str]] = []
    for _, row in records(head, separator, padded=True):
        if len(row) > 1:
            lengths[len(row)] += 1
            cells.append(row[:_CELLS_LOOKED_AT])
    if not lengths:
        return 0, 0.0
    last = list(islice(chain.from_iterable(reversed(cells)), _CELLS_LOOKED_AT))
    return max(lengths.values()), sum(is_number(cell.strip()) for cell in last) / len(last)


def guess_separator(head: list[str], wanted: Wanted) -> str:
    head = [line for line in head if line.strip()][:_LINES_LOOKED_AT]
    if head and name_key(head[0]).strip('"') in map(name_key, wanted.names):
        return "\t"  # one column, whose cells may hold commas and spaces
    fits = {separator: _fit(head, separator) for separator in NAMES}
    lines, numbers = fits.pop(SPACES)
    best = max(fits, key=fits.__getitem__)
    best_lines, best_numbers = fits[best]
    # Spaces abound in text, so they need the better case: no rival, or more numbers.
    if lines >= best_lines and numbers > best_numbers:
        return SPACES if lines > len(head) / 2 or not best_lines else best
    if 2 * best_lines < lines and lines >= 0.9 * len(head):
        return SPACES
    return best if best_lines else ","
