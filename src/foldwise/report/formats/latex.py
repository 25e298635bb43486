"""Tables as LaTeX that needs no package, and fits a page of the class `article`.

Without a package nothing can be scaled, and a float cannot pass the end of a page. So long names
wrap, and a table that is too wide or too long becomes several.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil

from foldwise.report.formatting import DASH, one_line
from foldwise.report.plots.labels import width_of
from foldwise.report.table import CELLS_REMEMBERED, Cell, Table, cells

# In points, for a page of 345 by 550.
_WIDTH, _HEIGHT, _PADDING, _LINE, _CAPTION_LINE = 340, 520, 7, 9.5, 12
_WIDEST_WORDS = 100
_FONT, _BOLD_FONT, _SMALL_FONT = 0.62, 0.68, 0.54  # widths against those of the plots' font
_LONG_WORD = 8  # characters from which a word may break, if it must

_JOINING_HYPHEN = re.compile("-(?=-)")
_LATEX_MARKS = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # or they would join the \\ of the line above
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        "×": r"$\times$",
        "↓": r"$\downarrow$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "²": "$^2$",
        "\u00a0": "~",
        DASH: "--",
    }
)


def latex_text(text: str, breakable: int | None = None) -> str:
    """Escape text for LaTeX. Words longer than `breakable` may break at any character."""
    text = one_line(text)
    if breakable:
        text = re.sub(rf"\S{{{breakable + 1},}}", lambda word: "\1".join(word[0]), text)
    written = _JOINING_HYPHEN.sub("-\0", text).translate(_LATEX_MARKS)
    return written.replace("\0", "{}").replace("\1", r"\linebreak[0]")


def as_latex(table: Table) -> str:
    header, *rows = [cells(row) for row in [table.header, *table.rows]]
    widths = _widths(table, header, rows)
    floats: list[str] = []
    for columns in _column_parts(widths, table.text_columns):
        own_widths = [widths[column] for column in columns]
        head, *body = [[row[column] for column in columns] for row in [header, *rows]]
        while body:
            caption = f"{table.title}. Continued." if floats else table.full_caption
            n_rows = _rows_that_fit(table, caption, head, body, own_widths)
            floats.append(_float(table, caption, [head, *body[:n_rows]], own_widths))
            body = body[n_rows:]
    return "\n".join(floats)


@lru_cache(CELLS_REMEMBERED)
def _width(cell: Cell) -> float:
    mark = 5 * len(cell.note or "")
    text = width_of(cell.text) * (_BOLD_FONT if cell.strong else _FONT) + mark
    return max(text, width_of(cell.below) * _SMALL_FONT)


def _widths(table: Table, header: Sequence[Cell], rows: Sequence[Sequence[Cell]]) -> list[float]:
    """Each column's width. Words wrap, so that any one column of numbers fits beside them."""
    widths = []
    for head, *column in zip(header, *rows, strict=True):
        words = (_width(Cell(word)) for word in head.text.split())
        title = min(max(words, default=0), 0.6 * _WIDEST_WORDS)
        widths.append(max(title, _width(Cell("", head.below)), *map(_width, set(column))))
    n_words = table.text_columns
    room = _WIDTH - max(widths[n_words:], default=0) - _PADDING * (n_words + 1)
    most = min(_WIDEST_WORDS, room / max(1, n_words))
    return [min(width, most) for width in widths[:n_words]] + widths[n_words:]


def _column_parts(widths: Sequence[float], n_words: int) -> Iterator[list[int]]:
    """Split the columns into parts that fit the page. Each starts with the columns of words."""
    part = list(range(n_words))
    for column in range(n_words, len(widths)):
        if len(part) > n_words and sum(widths[c] + _PADDING for c in [*part, column]) > _WIDTH:
            yield part
            part = list(range(n_words))
        part.append(column)
    yield part


def _rows_that_fit(
    table: Table,
    caption: str,
    head: Sequence[Cell],
    body: Sequence[Sequence[Cell]],
    widths: Sequence[float],
) -> int:
    def height(row: Sequence[Cell]) -> float:
        return _LINE * max(map(_n_lines, row, widths))

    prose = (ceil(0.8 * width_of(text) / _WIDTH) for text in [caption, *table.notes])
    room = _HEIGHT - _CAPTION_LINE * sum(prose) - height(head)
    for n_rows, row in enumerate(body):
        if (room := room - height(row)) < 0:
            return max(1, n_rows)
    return len(body)


@lru_cache(CELLS_REMEMBERED)
def _n_lines(cell: Cell, width: float) -> int:
    return (1 if _width(cell) <= width else ceil(1.3 * _width(cell) / width)) + bool(cell.below)


def _float(
    table: Table, caption: str, rows: Sequence[Sequence[Cell]], widths: Sequence[float]
) -> str:
    sides = "l" * table.text_columns + "r" * (len(widths) - table.text_columns)
    header, *body = [" & ".join(map(_cell, row, widths, sides)) + r" \\" for row in rows]
    marks = {cell.note for row in rows for cell in row}
    notes = [
        rf"\par $^{{{mark}}}$ {latex_text(text, 3 * _LONG_WORD)}"
        for text, mark in table.notes.items()
        if mark in marks
    ]
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\sloppy\setlength{\tabcolsep}{3.5pt}",
        rf"\caption{{{latex_text(caption, 3 * _LONG_WORD)}}}\smallskip",
        rf"\begin{{tabular}}{{{sides}}}",
        *[r"\hline", header, r"\hline", *body, r"\hline"],
        r"\end{tabular}",
        *notes,
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


@lru_cache(CELLS_REMEMBERED)
def _cell(cell: Cell, width: float, side: str) -> str:
    wraps = _width(cell) > width
    is_cut = wraps and any(_width(Cell(w, strong=cell.strong)) > width for w in cell.text.split())
    text = latex_text(cell.text, _LONG_WORD if is_cut else None)
    text = rf"\textbf{{{text}}}" if cell.strong else text
    text += f"$^{{{cell.note}}}$" if cell.note else ""
    below = rf"{{\scriptsize {latex_text(cell.below)}}}" if cell.below else ""
    if wraps:
        ragged = r"\raggedright" if side == "l" else r"\raggedleft"
        below = below and rf"\par{below}"
        return rf"\parbox[t]{{{width:.0f}pt}}{{{ragged}\strut {text}{below}\strut}}"
    if below:
        lines = rf"{text}\\[-2pt]{below}\\[2pt]"
        return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{lines}\end{{tabular}}"
    return text
