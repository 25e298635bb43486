"""Blocks as HTML. Users' text is escaped here, and nowhere earlier."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from html import escape
from itertools import repeat
from typing import Any
from weakref import WeakKeyDictionary

import jinja2
from markupsafe import Markup

from foldwise.report.blocks import Block
from foldwise.report.model_styles import ModelStyle
from foldwise.report.plots.labels import width_of
from foldwise.report.table import CELLS_REMEMBERED, Cell, Table, cells

_SETTING = re.compile(r"`([a-z_.]+(?:: \w+)?)`")
_MINUS = re.compile(r"(?<=[ (])-(?=\d)")
_PHONE_WIDTH = 358  # a screen of 390 pixels, less the margins
_LONG_WORD = 20  # characters from which a cell may break anywhere
# A page that turns out too large is rendered again, with the same tables.
_WRITTEN: WeakKeyDictionary[Table, Markup] = WeakKeyDictionary()


def render(
    page: str, blocks: Sequence[Block | None], styles: Mapping[str, ModelStyle], **more: Any
) -> str:
    present = [block for block in blocks if block is not None]
    return _PAGES[page].render(blocks=present, styles=styles, **more) + "\n"


def _with_code(text: str) -> Markup:
    """Show as code the names of settings, which messages put between backticks."""
    return Markup(_SETTING.sub(r"<code>\1</code>", escape(text)))


def _with_minus(text: str) -> str:
    """Give the verdict's plain text the true minus sign that the tables have."""
    return _MINUS.sub("−", text)


def _table(table: Table, styles: Mapping[str, ModelStyle]) -> Markup:
    """Write a table. This is not in the template, whose macros take five times as long.

    On a phone, the rows of a wide table become cards, in which each cell shows its heading.
    """
    if table in _WRITTEN:
        return _WRITTEN[table]
    header, *rows = [cells(row) for row in [table.header, *table.rows]]
    is_wide = _least_width(table, header, rows) > _PHONE_WIDTH
    labels = [f"{c.text} ({c.below})" if c.below else c.text for c in header]
    if table.text_columns == 1:
        labels[0] = ""  # it is the card's title
    attributes = [f' data-l="{escape(text)}"' * (is_wide and bool(text)) for text in labels]
    are_words = [place < table.text_columns for place in range(len(header))]

    def line(tag: str, row: Sequence[Cell]) -> str:
        own_styles = [styles.get(cell.text) if cell.is_model else None for cell in row]
        own_attributes = attributes if tag == "td" else repeat("")
        written = map(_cell, repeat(tag), row, are_words, own_styles, own_attributes)
        return f"<tr>{''.join(written)}</tr>\n"

    body = "".join(line("td", row) for row in rows)
    opening = '<table class="wide">' if is_wide else "<table>"
    _WRITTEN[table] = Markup(f"{opening}<thead>{line('th', header)}</thead>\n{body}</table>")
    return _WRITTEN[table]


def _least_width(table: Table, header: Sequence[Cell], rows: Sequence[Sequence[Cell]]) -> float:
    """The width in pixels, with all text wrapped that may wrap. It errs on the wide side."""

    def least(cell: Cell, wraps: bool) -> float:
        texts = f"{cell.text} {cell.below}".split() if wraps else [cell.text, cell.below]
        widest = max(map(width_of, texts), default=0)
        return widest * (1.25 if cell.strong else 1.09) + 16 * cell.is_model

    total, padding = 0.0, 16 if any(cell.shade for row in rows for cell in row) else 10
    for place, (head, *column) in enumerate(zip(header, *rows, strict=True)):
        own = (least(cell, cell.is_words or place < table.text_columns) for cell in set(column))
        total += max(1.15 * least(head, True), *own, 0) + padding
        if total > _PHONE_WIDTH:
            break
    return total + 14 * bool(table.notes)


@lru_cache(CELLS_REMEMBERED)
def _cell(tag: str, cell: Cell, is_words: bool, style: ModelStyle | None, attributes: str) -> str:
    content = escape(cell.text)
    if cell.strong:
        content = f"<b>{content}</b>"
    if cell.link:
        content = f'<a href="#{cell.link}">{content}</a>'
    if style:
        content = f'<i style="color:{style.colour}">{style.glyph}</i>{content}'
    if cell.note:
        content += f"<sup>{cell.note}</sup>"
    if cell.below:
        content += f"<small>{escape(cell.below)}</small>"
    classes = ["w"] if is_words else ["wraps"] * cell.is_words
    if (is_words or tag == "th") and any(
        len(word) > _LONG_WORD for word in f"{cell.text} {cell.below}".split()
    ):
        classes.append("long")
    if cell.shade:
        classes.append(f"s{cell.shade}")
    attributes = f' class="{" ".join(classes)}"' * bool(classes) + attributes
    return f"<{tag}{attributes}>{content}</{tag}>"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("foldwise.report"),
    autoescape=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.globals["table_html"] = _table
_TEMPLATES.filters |= {"with_code": _with_code, "with_minus": _with_minus}
# Compiled on import, which the fork server does while the models are being fitted.
_PAGES = {
    name: _TEMPLATES.get_template(f"{name}.html") for name in ("blocks", "report", "notebook")
}
