"""What a reader sees first: the verdict, the warnings, and each dataset's best model."""

from collections.abc import Iterable, Mapping

import pandas as pd

from foldwise.report.blocks import Block, Items, section
from foldwise.report.estimate_tables import leaderboard_table
from foldwise.report.formatting import DASH, figure, interval
from foldwise.report.html import render
from foldwise.report.model_styles import ModelStyle, styles_of
from foldwise.report.rank_tables import rankings, ranks_table
from foldwise.report.table import Cell, Table
from foldwise.report.view import DatasetView, Record, RunView, grouped
from foldwise.wording import listed, numbers_for

_PLACES = {"estimate": 0, "best": 1}
_MOST_NAMES = 4
_LONGEST_MESSAGE = 600


def notebook_html(tables: Mapping[str, pd.DataFrame], facts: Record) -> str:
    run = RunView(tables)
    blocks: list[Block | None] = [verdict(run.by_dataset("verdicts").get(None, []))]
    blocks += map(ranks_table, rankings(run))
    for view in run.datasets:
        parts = verdict(view.rows("verdicts")), warnings([view]), leaderboard_table(view)
        blocks.append(section(view.name, *parts))
    return render("notebook", blocks, styles_in(facts))


def styles_in(facts: Record) -> dict[str, ModelStyle]:
    return styles_of(facts.get("config", {}).get("models", ()))


def verdict(rows: Iterable[Record]) -> Items | None:
    """The best models lead, and the sentences on the baseline share a paragraph."""
    texts: list[str] = []
    last_kind = None
    for row in sorted(rows, key=lambda row: _PLACES.get(row["kind"], len(_PLACES))):
        if row["kind"] == last_kind == "baseline":
            texts[-1] += f" {row['text']}"
        else:
            texts.append(row["text"])
        last_kind = row["kind"]
    return Items([("", text) for text in texts], "verdict") if texts else None


def warnings(views: list[DatasetView]) -> Items | None:
    """Failures first. What holds for several datasets is told once."""
    found = [{"told": told, "dataset": view.name} for view in views for told in _warnings_of(view)]
    items = []
    for (_, label, text), rows in sorted(grouped(found, "told").items(), key=lambda i: i[0][0]):
        where = f"{_some(row['dataset'] for row in rows)}: " if len(views) > 1 else ""
        short = text if len(text) <= _LONGEST_MESSAGE else f"{text[:_LONGEST_MESSAGE]}…"
        items.append(((where + label).strip(), short))
    return Items(items, "warnings") if items else None


def best_models_table(views: list[DatasetView]) -> Table:
    table = Table(
        "",
        "",
        ["Dataset", "Best model", "Metric", Cell("Estimate", f"{views[0].level} interval")],
        text_columns=3,
    )
    for view in views:
        best, *others = view.rows("leaderboard") or [{"estimate": None}]
        if best["estimate"] is None:
            nothing = Cell(DASH, note=table.note("No model has an estimate."))
            table.rows.append([view.name, DASH, view.primary.title, nothing])
            continue
        rivals = _some(row["model"] for row in others if row["among_best"])
        digits = numbers_for([best["estimate"]])
        table.rows.append(
            [
                view.name,
                Cell(best["model"], rivals and f"cannot be told from {rivals}", is_model=True),
                view.primary.title,
                Cell(
                    figure(best["estimate"], digits), interval(best["lower"], best["upper"], digits)
                ),
            ]
        )
    return table


def _warnings_of(view: DatasetView) -> Iterable[tuple[int, str, str]]:
    """Each with its place in the order, a label and a text."""
    for row in view.rows("models"):
        if row["status"] == "failed":
            yield (
                0,
                f"{row['model']} failed.",
                f"{row['message']}{' (see logs/)' * bool(row['log'])}",
            )
        elif row["status"] == "skipped":
            yield 2, f"{row['model']} was skipped.", row["message"] or ""
        elif row["message"]:
            yield 3, f"{row['model']} warned:", row["message"]
    for row in view.rows("checks"):
        if row["level"] == "warning":
            yield 1, "", row["message"]
    for row in view.rows("final_models"):
        if row["message"]:
            yield 2, f"The final {row['model']} is not saved.", row["message"]


def _some(names: Iterable[str]) -> str:
    given = list(dict.fromkeys(names))
    if len(given) > _MOST_NAMES:
        given[_MOST_NAMES - 1 :] = [f"{len(given) - _MOST_NAMES + 1} others"]
    return listed(given)
