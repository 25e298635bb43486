"""From tables and predictions to plots, `report.html` and text for a paper.

The functions import their modules when called, so that planning a run needs no pandas.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldwise.report.figure import Figure, check_plot_formats, find_plot

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "PRELOAD",
    "Figure",
    "check_plot_formats",
    "draw_plots",
    "notebook_html",
    "plot",
    "write_report",
]

PRELOAD: list[str] = ["foldwise.report.drawing", "foldwise.report.page"]


def draw_plots(
    out: Path,
    dataset: str,
    tables: Mapping[str, "pd.DataFrame"],
    part: int,
    parts: int,
    models: Sequence[str] = (),
) -> None:
    """Write share `part` of `parts`, counted from 0, of one dataset's plots under `out/plots`.

    `tables` hold that dataset's rows. `models` names all the models of the config, so that each
    keeps its colour on a dataset for which some are not used.
    """
    from foldwise.report import drawing

    drawing.draw_plots(out, dataset, tables, part, parts, models)


def write_report(tables: Mapping[str, "pd.DataFrame"], run: dict[str, Any], out: Path) -> None:
    """Write `report.html`, `methods.md`, tables as Markdown and LaTeX, and the plots of ranks.

    `run` is the content of `run.json`. For results made elsewhere it has no `config`.
    """
    from foldwise.report import page

    page.write_report(tables, run, out)


def plot(
    name: str,
    tables: Mapping[str, "pd.DataFrame"],
    run: dict[str, Any],
    out: Path,
    dataset: str | None = None,
) -> Figure:
    """A plot that the run wrote under `out`. `dataset` may be left out where there is just one."""
    named = tables["datasets" if "datasets" in tables else "metrics"]["dataset"]
    return find_plot(name, out, list(dict.fromkeys(named)), dataset)


def notebook_html(tables: Mapping[str, "pd.DataFrame"], run: dict[str, Any], out: Path) -> str:
    """The verdict and the leaderboard, with its plot."""
    from foldwise.report import notebook

    return notebook.notebook_html(tables, run, out)
