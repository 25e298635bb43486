"""The plot of cost against threshold."""

from collections.abc import Mapping

import numpy as np

from foldwise.domain import Floats
from foldwise.report.model_styles import NEUTRAL, ModelStyle
from foldwise.report.plots.chart import Chart, Line, Panel, limits, markers, model_line

_REACH = 6  # times the highest threshold in use, so that a rare class's are not squashed


def cost_plot(
    curves: Mapping[str, Floats],
    marks: Mapping[str, tuple[float, float]],
    styles: Mapping[str, ModelStyle],
    yardstick: tuple[str, float] | None,
) -> Chart:
    """Plot cost against threshold. A curve's rows, and a mark, are a threshold and its cost."""
    end = min(1.0, _REACH * max((threshold for threshold, _ in marks.values()), default=1) or 1)
    shown = {model: curve[curve[:, 0] <= end].T for model, curve in curves.items()}
    levels = [cost for _, cost in marks.values()] + ([yardstick[1]] if yardstick else [])
    span = limits(np.concatenate([levels, *(costs for _, costs in shown.values())]))
    lines = [markers(*mark, styles[model]) for model, mark in marks.items()]
    lines += [model_line(x, y, m, styles[m], marked=slice(0)) for m, (x, y) in shown.items()]
    if yardstick:
        name, cost = yardstick
        label = f"({name})"  # the parentheses keep it apart from any model
        lines.append(Line([0, end], [cost, cost], NEUTRAL.colour, dashes=(3, 3), label=label))
    points = [
        {"model": model, "threshold": np.ravel(x), "cost": np.ravel(y), "in_use": is_in_use}
        for is_in_use, by_model in ((False, shown), (True, marks))
        for model, (x, y) in by_model.items()
    ]
    panel = Panel(lines, (0, end), span, "threshold", "cost per row (lower is better)")
    return Chart([panel], points)
