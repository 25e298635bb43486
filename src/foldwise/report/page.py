"""The whole report, and the files that go with it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from foldwise.files import write_text
from foldwise.report import estimate_tables, overview
from foldwise.report.blocks import Block, Items, PageSection, Plot, Text, row, section
from foldwise.report.dataset_sections import DatasetSections
from foldwise.report.html import render
from foldwise.report.methods import methods_paragraphs
from foldwise.report.model_styles import ModelStyle
from foldwise.report.plots.estimates import rank_plot
from foldwise.report.rank_tables import Ranking, rank_pairs_table, rankings, ranks_table
from foldwise.report.table import Table, as_latex, as_markdown, markdown_text
from foldwise.report.view import MOST_FEATURED, Record, RunView
from foldwise.wording import counted, describe_dataset, listed

MOST_BYTES = 4_800_000
_MOST_DETAILED = 90  # models whose errors by class are shown, over all datasets


def write_report(tables: Mapping[str, pd.DataFrame], facts: Record, out: Path) -> None:
    run, styles = RunView(tables), overview.styles_in(facts)
    adjust, views = facts["config"]["comparison"]["adjust"], run.datasets
    across = rankings(run)
    methods = methods_paragraphs(run, across, facts)
    write_text(out / "methods.md", "\n\n".join(map(markdown_text, methods)) + "\n")
    _write_tables(out, run, across, adjust)

    most_models = min(max(_MOST_DETAILED // len(views), MOST_FEATURED // 2), 30)
    chapters = [DatasetSections(out, view, adjust, most_models) for view in views]
    blocks: list[Block | None]
    if len(views) == 1:
        title, subtitle = views[0].name, describe_dataset(views[0].facts)
        blocks = [
            section("Verdict", overview.verdict(views[0].rows("verdicts"))),
            section("Warnings", overview.warnings(views)),
            *chapters[0].sections(),
        ]
    else:
        title = f"{counted(len(styles) - 1, 'model')} on {counted(len(views), 'dataset')}"
        subtitle = "Each against a baseline that ignores the features"
        blocks = [
            section(
                "Verdict",
                overview.verdict(run.by_dataset("verdicts").get(None, [])),
                overview.best_models_table(views),
            ),
            section("Warnings", overview.warnings(views)),
            section("Ranks", *(b for r in across for b in _ranks(out, r, adjust, styles))),
            section("Dataset by dataset", *map(_folded, chapters)),
        ]
    blocks += [
        section("Methods", *map(Text, methods), aside="To paste into a paper: see methods.md."),
        _provenance(facts),
    ]

    page = render("report", blocks, styles, title=title, subtitle=subtitle)
    if (excess := len(page.encode()) - MOST_BYTES) > 0:
        _leave_out_plots(chapters, excess)
        page = render("report", blocks, styles, title=title, subtitle=subtitle)
    write_text(out / "report.html", page)


def _folded(chapter: DatasetSections) -> PageSection | None:
    view = chapter.view
    parts = overview.verdict(view.rows("verdicts")), overview.warnings([view]), *chapter.sections()
    return section(view.name, *parts, aside=describe_dataset(view.facts), is_folded=True)


def _ranks(
    out: Path, ranking: Ranking, adjust: str, styles: Mapping[str, ModelStyle]
) -> list[Block | None]:
    critical = ranking.tests["critical_difference"]
    caption = (
        "Models joined by a bar at the right differ by less than Nemenyi's critical difference. "
        "The verdict follows Wilcoxon's test below, which can disagree."
        if critical is not None
        else "There are too few datasets for a critical difference."
    )
    path = f"plots/ranks_{ranking.tests['task']}.svg"
    svg = rank_plot(ranking.ranks, styles, critical)
    write_text(out / path, svg)
    plot = Plot("Critical-difference diagram", caption, path, svg)
    return [row(ranks_table(ranking), plot), rank_pairs_table(ranking, adjust, whole=False)]


def _provenance(run: Mapping[str, Any]) -> PageSection | None:
    items = [("Seed", str(run["config"]["seed"]))]
    for name, settings in run["config"]["datasets"].items():
        files = [PurePath(settings[key]).name for key in ("path", "test_path") if settings[key]]
        digests = run["data"][name]["sha256"]
        sources = [
            f"{file} (SHA-256 {digest})" for file, digest in zip(files, digests, strict=True)
        ]
        items.append((name, listed(sources) or f"scikit-learn's built-in {settings['builtin']}"))
    versions = (f"{name} {version}" for name, version in run["versions"].items() if version)
    items.append(("Versions", ", ".join(versions)))
    return section(
        "Provenance",
        Items(items),
        Text("run.json holds the whole config.", "aside"),
        is_folded=True,
    )


def _leave_out_plots(chapters: Sequence[DatasetSections], excess: int) -> None:
    """Link to the least important plots of all datasets, until the page is small enough."""
    by_importance = [p for plots in zip_longest(*(c.plots for c in chapters)) for p in plots if p]
    while excess > 0 and by_importance:
        plot = by_importance.pop()
        excess -= len(plot.svg or "") - 4 * len(plot.path.encode())
        plot.svg = None


def _write_tables(out: Path, run: RunView, across: Sequence[Ranking], adjust: str) -> None:
    files: dict[str, list[Table]] = {"leaderboard": [], "metrics": [], "comparisons": []}
    for view in run.datasets:
        files["leaderboard"] += _named(view.name, [estimate_tables.leaderboard_table(view)])
        files["metrics"] += _named(view.name, estimate_tables.metrics_tables(view))
        files["comparisons"] += _named(
            view.name, [estimate_tables.comparisons_table(view, view.pairs, adjust)]
        )
    files["ranks"] = [
        t for r in across for t in (ranks_table(r), rank_pairs_table(r, adjust, whole=True))
    ]
    for name, tables in files.items():
        if tables:
            write_text(out / "tables" / f"{name}.md", "\n".join(map(as_markdown, tables)))
            write_text(out / "tables" / f"{name}.tex", "\n".join(map(as_latex, tables)))


def _named(dataset: str, tables: Iterable[Table | None]) -> list[Table]:
    return [replace(table, title=f"{dataset}: {table.title}") for table in tables if table]
