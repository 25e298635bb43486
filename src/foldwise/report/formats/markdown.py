"""Text and tables as Markdown."""

import re
from functools import lru_cache

from foldwise.report.formatting import one_line
from foldwise.report.table import CELLS_REMEMBERED, Cell, Table, cells

_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|#")
_HTML_MARKS = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(lambda mark: f"\\{mark[0]}", one_line(text)).translate(_HTML_MARKS)


@lru_cache(CELLS_REMEMBERED)
def _written(cell: Cell) -> str:
    text = markdown_text(cell.text)
    text = f"**{text}**" if cell.strong else text
    text += f" ({markdown_text(cell.below)})" if cell.below else ""
    return text + (f" [{cell.note}]" if cell.note else "")


def as_markdown(table: Table) -> str:
    header, *rows = [list(map(_written, cells(row))) for row in [table.header, *table.rows]]
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    n_left = table.text_columns
    rule = ["-" * w if i < n_left else "-" * (w - 1) + ":" for i, w in enumerate(widths)]
    line = " | ".join(f"{{:{'<' if i < n_left else '>'}{w}}}" for i, w in enumerate(widths))
    lines = [f"| {line.format(*row)} |" for row in [header, rule, *rows]]
    notes = [f"[{n}] {markdown_text(note)}" for note, n in table.notes.items()]
    return "\n\n".join([markdown_text(table.full_caption), "\n".join(lines), *notes]) + "\n"
