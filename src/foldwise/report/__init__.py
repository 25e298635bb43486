"""From tables and predictions to plots, `report.html` and text for a paper.

Names load on first use, so that planning a run needs no pandas.
"""

from typing import TYPE_CHECKING

from foldwise.lazy import lazy_exports
from foldwise.report.figure import Figure, check_plot_formats

if TYPE_CHECKING:
    from foldwise.report.drawing import draw_plots
    from foldwise.report.notebook import notebook_html
    from foldwise.report.page import write_report
    from foldwise.report.stored_plots import plot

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
_EXPORTS = {
    "drawing": ["draw_plots"],
    "notebook": ["notebook_html"],
    "page": ["write_report"],
    "stored_plots": ["plot"],
}
__getattr__ = lazy_exports(__name__, _EXPORTS)
