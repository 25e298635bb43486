"""From tables and predictions to plots, `report.html` and text for a paper.

Names load on first use, so that planning a run needs no pandas.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldwise.lazy import lazy_exports
from foldwise.report.figure import Figure, check_plot_formats, find_plot

if TYPE_CHECKING:
    import pandas as pd

    from foldwise.report.drawing import draw_plots
    from foldwise.report.notebook import notebook_html
    from foldwise.report.page import write_report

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
_EXPORTS = {"drawing": ["draw_plots"], "notebook": ["notebook_html"], "page": ["write_report"]}
__getattr__ = lazy_exports(__name__, _EXPORTS)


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
