"""A table for readers, and its Markdown and LaTeX forms. The templates give the HTML."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_lowercase

from foldwise.report.formatting import DASH, one_line

_ROWS_PER_PAGE = 31
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|#")
_HTML_MARKS = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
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
        "²": "$^2$",
        "\u00a0": "~",
        DASH: "--",
    }
)


@dataclass(frozen=True)
class Cell:
    text: str
    below: str = ""  # lesser text, such as an interval
    strong: bool = False
    note: str | None = None  # a footnote's mark
    is_model: bool = False
    shade: int = 0  # from 0 to 5


@dataclass
class Table:
    title: str
    caption: str
    header: Sequence[Cell | str]
    text_columns: int = 1  # the first columns hold words, and the others numbers
    rows: list[Sequence[Cell | str]] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)  # each footnote's mark, by its text

    def note(self, text: str | None) -> str | None:
        """Add a footnote and give its mark: a letter, since a digit would look like a power."""
        if not text:
            return None
        rounds, letter = divmod(len(self.notes), len(ascii_lowercase))
        return self.notes.setdefault(text, ascii_lowercase[letter] * (rounds + 1))


def cells(row: Iterable[Cell | str]) -> list[Cell]:
    return [cell if isinstance(cell, Cell) else Cell(cell) for cell in row]


def markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(text)).translate(_HTML_MARKS)


def latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-\0", one_line(text)).translate(_LATEX_MARKS).replace("\0", "{}")


def as_markdown(table: Table) -> str:
    def written(cell: Cell) -> str:
        text = markdown_text(cell.text)
        text = f"**{text}**" if cell.strong else text
        text += f" ({markdown_text(cell.below)})" if cell.below else ""
        return text + (f" [{cell.note}]" if cell.note else "")

    header, *rows = [[written(cell) for cell in cells(row)] for row in [table.header, *table.rows]]
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    n_left = table.text_columns
    rule = ["-" * w if i < n_left else "-" * (w - 1) + ":" for i, w in enumerate(widths)]
    lines = [
        "| "
        + " | ".join(
            t.ljust(widths[i]) if i < n_left else t.rjust(widths[i]) for i, t in enumerate(row)
        )
        + " |"
        for row in [header, rule, *rows]
    ]
    notes = [f"[{n}] {markdown_text(note)}" for note, n in table.notes.items()]
    return "\n\n".join([markdown_text(_caption(table)), "\n".join(lines), *notes]) + "\n"


def as_latex(table: Table) -> str:
    """It needs no package. A float cannot pass the end of a page, so a long table is several."""
    first, *rest = (
        replace(table, rows=table.rows[start : start + _ROWS_PER_PAGE])
        for start in range(0, len(table.rows), _ROWS_PER_PAGE)
    )
    parts = [first, *(replace(part, caption="Continued.") for part in rest)]
    return "\n".join(map(_latex_float, parts))


def _latex_float(table: Table) -> str:
    def written(cell: Cell) -> str:
        text = latex_text(cell.text)
        text = rf"\textbf{{{text}}}" if cell.strong else text
        text += f"$^{{{cell.note}}}$" if cell.note else ""
        if cell.below:
            lines = rf"{text}\\[-2pt]{{\scriptsize {latex_text(cell.below)}}}\\[2pt]"
            return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{lines}\end{{tabular}}"
        return text

    header, *rows = [
        " & ".join(map(written, cells(r))) + r" \\" for r in [table.header, *table.rows]
    ]
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    notes = [rf"\par $^{{{n}}}$ {latex_text(t)}" for t, n in table.notes.items()]
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3.5pt}",
        rf"\caption{{{latex_text(_caption(table))}}}\smallskip",
        rf"\begin{{tabular}}{{{columns}}}",
        *[r"\hline", header, r"\hline", *rows, r"\hline"],
        r"\end{tabular}",
        *notes,
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _caption(table: Table) -> str:
    return f"{table.title}. {table.caption}".strip()
