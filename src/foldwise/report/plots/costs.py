"""The plot of cost against threshold."""

from collections.abc import Mapping

import numpy as np

from foldwise.domain import Floats
from foldwise.report.model_styles import NEUTRAL, ModelStyle
from foldwise.report.plots.axes import limits, line_plot

_YARDSTICK = ModelStyle(NEUTRAL.colour, "", "", (3, 3))
_REACH = 6  # times the highest threshold in use, so that a rare class's are not squashed


def cost_plot(
    curves: Mapping[str, Floats],
    marks: Mapping[str, tuple[float, float]],
    styles: Mapping[str, ModelStyle],
    yardstick: tuple[str, float] | None,
) -> str:
    """Plot cost against threshold. A curve's rows, and a mark, are a threshold and its cost."""
    end = min(1.0, _REACH * max((threshold for threshold, _ in marks.values()), default=1) or 1)
    shown = {model: curve[curve[:, 0] <= end] for model, curve in curves.items()}
    levels = [cost for _, cost in marks.values()] + ([yardstick[1]] if yardstick else [])
    span = limits(np.concatenate([levels, *(curve[:, 1] for curve in shown.values())]))
    keys = {model: styles[model] for model in shown}
    if yardstick:
        keys[f"({yardstick[0]})"] = _YARDSTICK  # the parentheses keep it apart from any model
    canvas, x, y = line_plot(keys, (0, end), span, "threshold", "cost per row (lower is better)")
    if yardstick:
        canvas.line(x([0, end]), y([yardstick[1]] * 2), _YARDSTICK.colour, 1.6, _YARDSTICK.dashes)
    for model, curve in reversed(shown.items()):
        canvas.line(x(curve[:, 0]), y(curve[:, 1]), styles[model].colour, 1.6, styles[model].dashes)
    for model, (threshold, cost) in reversed(list(marks.items())):
        canvas.markers(x(threshold), y(cost), styles[model], 8)
    return canvas.svg()
