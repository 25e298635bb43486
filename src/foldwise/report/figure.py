"""One plot of a report: its points, and drawing it in a notebook, on an Axes or in a file."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from foldwise.errors import InputError, require, require_path, suggest
from foldwise.files import atomic

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from foldwise.report.plots.chart import Chart

_FORMATS = ("svg", "pdf", "png")


@dataclass(frozen=True)
class Figure:
    """A plot. A notebook shows it, and `svg` is the report's drawing of it."""

    name: str
    svg: str = field(repr=False)
    _describe: Callable[[], "Chart"] = field(repr=False, compare=False)

    @property
    def data(self) -> "pd.DataFrame":
        """The plot's points, in the units of its axes."""
        return self._chart.table()

    def draw(self, ax: "Axes | None" = None, *, panel: str | None = None) -> "Axes":
        """Draw the plot on a matplotlib Axes, or on a new one, and return that.

        Where the report has a panel per model, all are drawn together. Where it has one per
        column, the first is drawn. `panel` picks one, by the name of its model or column.
        """
        _require_matplotlib("Drawing on an Axes needs")
        from foldwise.report.plots import mpl

        require(isinstance(ax, mpl.Axes | None), "a matplotlib Axes", ax, "ax")
        require(isinstance(panel, str | None), "a panel's name", panel, "panel")
        chart = self._chart
        named = {one.name: one for one in chart.panels if one.name}
        if panel is None:
            panels = chart.panels if chart.is_by_model else chart.panels[:1]
        elif panel in named:
            panels = [named[panel]]
        else:
            hint = suggest(panel, named) if named else "It has just one: leave `panel` out."
            raise InputError(f"The plot {self.name} has no panel {panel!r}. {hint}")
        return mpl.draw_on(ax or mpl.new_axes(panels), panels)

    def save(self, path: str | Path) -> Path:
        """Write the plot as the path's ending says: `.svg`, `.pdf`, or `.png` at 300 dpi."""
        require_path(path, "path")
        path = Path(path).expanduser()
        if (kind := path.suffix.lower().removeprefix(".")) not in _FORMATS:
            raise InputError(
                f"Cannot tell a format from {path.name!r}. End it in .svg, .pdf or .png."
            )
        content = self._as(kind)
        with atomic(path) as scratch:
            scratch.write_bytes(content)
        return path

    @cached_property
    def _chart(self) -> "Chart":
        return self._describe()

    def _as(self, kind: str) -> bytes:
        if kind == "svg":
            return self.svg.encode()
        check_plot_formats([kind])
        from foldwise.report.plots import mpl

        return mpl.as_file(self._chart, kind)

    def _repr_svg_(self) -> str:
        """The SVG on white, since a viewer's background may be as dark as the text."""
        return self.svg.replace(">", '><rect width="100%" height="100%" fill="white"/>', 1)


def check_plot_formats(formats: Collection[str]) -> None:
    if formats:
        _require_matplotlib("Plots as PDF or PNG need")


def _require_matplotlib(who_needs: str) -> None:
    if find_spec("matplotlib") is None:
        raise InputError(f"{who_needs} the library matplotlib: pip install matplotlib")
