"""Blocks as HTML. Users' text is escaped here, and nowhere earlier."""

import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import jinja2
from markupsafe import Markup

from foldwise.report.blocks import Block
from foldwise.report.model_styles import ModelStyle
from foldwise.report.table import Cell, Table, cells

_SETTING = re.compile(r"`([a-z_.]+(?:: \w+)?)`")
_LONG_WORD = 20  # characters from which a cell may break anywhere


def render(
    page: str, blocks: Sequence[Block | None], styles: Mapping[str, ModelStyle], **more: Any
) -> str:
    present = [block for block in blocks if block is not None]
    return _PAGES[page].render(blocks=present, styles=styles, **more) + "\n"


def _with_code(text: str) -> Markup:
    """Messages put the names of settings between backticks."""
    return Markup(_SETTING.sub(r"<code>\1</code>", escape(text)))


def _table_rows(table: Table, styles: Mapping[str, ModelStyle]) -> Markup:
    """Cells are the bulk of a report, and a template macro takes five times as long for each."""

    def line(tag: str, row: Sequence[Cell | str]) -> str:
        written = (_cell(tag, c, i < table.text_columns, styles) for i, c in enumerate(cells(row)))
        return f"<tr>{''.join(written)}</tr>\n"

    body = "".join(line("td", row) for row in table.rows)
    return Markup(f"<thead>{line('th', table.header)}</thead>\n{body}")


def _cell(tag: str, cell: Cell, is_words: bool, styles: Mapping[str, ModelStyle]) -> str:
    content = escape(cell.text)
    if cell.strong:
        content = f"<b>{content}</b>"
    if cell.is_model and (style := styles.get(cell.text)):
        content = f'<i style="color:{style.colour}">{style.glyph}</i>{content}'
    if cell.note:
        content += f"<sup>{cell.note}</sup>"
    if cell.below:
        content += f"<small>{escape(cell.below)}</small>"
    classes = ["w"] if is_words else []
    if (is_words or tag == "th") and any(
        len(word) > _LONG_WORD for word in f"{cell.text} {cell.below}".split()
    ):
        classes.append("long")
    if cell.shade:
        classes.append(f"s{cell.shade}")
    opening = f'{tag} class="{" ".join(classes)}"' if classes else tag
    return f"<{opening}>{content}</{tag}>"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("foldwise.report"),
    autoescape=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.globals["table_rows"] = _table_rows
_TEMPLATES.filters["with_code"] = _with_code
# Compiled on import, which the fork server does while the models are being fitted.
_PAGES = {
    name: _TEMPLATES.get_template(f"{name}.html") for name in ("blocks", "report", "notebook")
}
