"""A figure to draw on in points, from the top left.

Artists go straight on the Figure, because making one Axes costs more than a whole plot here.
"""

import io
import re
import warnings
import zlib
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from foldwise.domain import Floats
from foldwise.report.looks import INK, Look
from foldwise.report.plots.labels import FONT_SIZE

WIDTH = 360  # a phone shows it at about its own size

_SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "foldwise",
    "svg.id": None,
    "path.simplify": True,
    "path.simplify_threshold": 0.2,
    "path.snap": False,
}
_FONT = FontProperties(family="DejaVu Sans", style="normal", weight="normal", size=FONT_SIZE)
_ROOT = (
    '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
    'width="{0}" height="{1}" viewBox="0 0 {0} {1}" '
    f'font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}" stroke-linejoin="round">'
)
_TAG = re.compile(r"<[^>]*>\s*")
_NEEDLESS = re.compile(r'font(-size|-family)?: [^;"]*;? ?| transform="rotate\([^"]*"')
_LONG_DECIMAL = re.compile(r"(\.\d)\d+")


class Canvas:
    def __init__(self, height: float) -> None:
        self.height = round(height)
        self._figure = Figure((WIDTH / 72, self.height / 72), dpi=72, frameon=False)
        self._figure.set_layout_engine("none")
        self._points = Affine2D().scale(1, -1).translate(0, self.height)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: Literal["left", "center", "right"] = "left",
        colour: str = INK,
    ) -> None:
        """One line, whose middle is at the height `y`."""
        baseline = y + 0.35 * FONT_SIZE
        plain: dict[str, Any] = {"usetex": False, "parse_math": False, "fontproperties": _FONT}
        self._add(Text(x, baseline, text, color=colour, horizontalalignment=align, **plain))

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        width: float = 1,
        dashes: tuple[float, ...] = (),
        **style: Any,
    ) -> None:
        """NaN breaks the line."""
        plain = {"solid_capstyle": "butt", "dash_capstyle": "butt", "marker": "none"} | style
        pattern: Any = (0, dashes) if dashes else "-"
        self._add(Line2D(x, y, color=colour, linewidth=width, linestyle=pattern, **plain))  # type: ignore[arg-type]

    def segments(
        self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, *look: Any, **style: Any
    ) -> None:
        """Many strokes as one path. `look` and `style` are those of `line`."""
        x0, y0, x1, y1, gap = np.broadcast_arrays(x0, y0, x1, y1, [np.nan])
        if len(gap):
            x, y = np.column_stack([x0, x1, gap]), np.column_stack([y0, y1, gap])
            self.line(x.ravel(), y.ravel(), *look, **style)

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, size: float = 3) -> None:
        """Round ends of tiny strokes take a quarter of the bytes of markers."""
        self.segments(x, y, np.add(x, 0.3), y, colour, size, solid_capstyle="round", alpha=0.5)

    def markers(
        self, x: ArrayLike, y: ArrayLike, look: Look, size: float = 7, filled: bool = True
    ) -> None:
        self._add(
            Line2D(
                np.atleast_1d(x),
                np.atleast_1d(y),
                linestyle="none",
                marker=look.marker,
                markersize=size * (0.85 if look.marker in "sD" else 1),
                markerfacecolor=look.colour if filled else "white",
                markeredgecolor=look.colour,
                markeredgewidth=1 if filled else 1.5,
            )
        )

    def svg(self) -> str:
        drawn = io.StringIO()
        no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            FigureCanvasSVG(self._figure).print_svg(drawn, metadata=no_metadata)
        body = drawn.getvalue().partition("</defs>")[2]  # what precedes styles the whole page
        prefix = f"p{zlib.crc32(body.encode()):x}"
        compact = _TAG.sub(lambda tag: _compact(tag[0], prefix), body.strip())
        return _ROOT.format(WIDTH, self.height) + compact + "\n"

    def _add(self, artist: Line2D | Text) -> None:
        artist.set_transform(self._points)
        artist.set_zorder(0)
        self._figure.add_artist(artist)


def round_numbers(low: float, high: float, most: int) -> Floats:
    found = np.asarray(MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high))
    slack = (high - low) * 1e-9
    return found[(found >= low - slack) & (found <= high + slack)]


def _compact(tag: str, id_prefix: str) -> str:
    """Keep ids from repeating in a page of many plots, and drop digits that no one can see."""
    if tag.startswith(("<g ", "<g>", "</g>")):
        return ""
    tag = tag.replace(' id="', f' id="{id_prefix}').replace('href="#', f'href="#{id_prefix}')
    return " ".join(_LONG_DECIMAL.sub(r"\1", _NEEDLESS.sub("", tag)).split())
