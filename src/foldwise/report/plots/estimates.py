"""The plots that are drawn from the tables."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from foldwise.domain import Floats
from foldwise.report.model_styles import GRID, INK, MUTED, ModelStyle
from foldwise.report.plots.axes import AxisScale, draw_legend, draw_x_axis, limits, line_plot
from foldwise.report.plots.canvas import WIDTH, Canvas
from foldwise.report.plots.labels import shortened, width_of

_WIDEST_LABEL_AT_SIDE = 150
_MOST_SCORES = 100
_BETWEEN_MODELS = 8


class IntervalRow(NamedTuple):
    label: str
    estimate: float
    lower: float
    upper: float
    style: ModelStyle
    filled: bool = True


def interval_plot(
    intervals: Sequence[IntervalRow], title: str, reference: float | None, reference_label: str
) -> str:
    values = [value for i in intervals for value in (i.estimate, i.lower, i.upper)]
    span = limits([*values, np.nan if reference is None else reference])
    canvas, x, heights = _rows([i.label for i in intervals], span, title, top=20)
    if reference is not None:
        place = float(x(reference))
        _draw_reference(canvas, place, [i.label for i in intervals], heights, 18)
        half = width_of(reference_label) / 2
        canvas.text(min(max(place, half), WIDTH - half), 9, reference_label, "center", MUTED)
    _label_rows(canvas, [i.label for i in intervals], x, heights)
    for interval, y in zip(intervals, heights, strict=True):
        canvas.line(x([interval.lower, interval.upper]), [y, y], interval.style.colour, 2)
        canvas.markers(x(interval.estimate), y, interval.style, 8, interval.filled)
    return canvas.svg()


def models_interval_plot(
    labels: Sequence[str],
    series: Mapping[str, Floats],
    styles: Mapping[str, ModelStyle],
    title: str,
    reference: float | None = None,
) -> str:
    """Plot intervals side by side. Each model has an estimate, lower and upper per label."""
    span = limits([*np.ravel([*series.values()]), np.nan if reference is None else reference])
    extra = _BETWEEN_MODELS * (len(series) - 1)
    canvas, x, heights = _rows(labels, span, title, top=4, extra=extra)
    if reference is not None:
        _draw_reference(canvas, float(x(reference)), labels, heights, 4, extra)
    _label_rows(canvas, labels, x, heights, extra)
    for place, (model, values) in enumerate(series.items()):
        y = heights - extra / 2 + _BETWEEN_MODELS * place
        canvas.segments(x(values[:, 1]), y, x(values[:, 2]), y, styles[model].colour, 1.6)
        canvas.markers(x(values[:, 0]), y, styles[model], 6.5)
    draw_legend(canvas, {m: replace(styles[m], dashes=()) for m in series}, canvas.height + 10)
    return canvas.svg()


def score_plot(scores: Mapping[str, Floats], styles: Mapping[str, ModelStyle], title: str) -> str:
    canvas, x, heights = _rows(list(scores), limits(np.concatenate([*scores.values()])), title, 4)
    _label_rows(canvas, list(scores), x, heights)
    for (model, values), y in zip(scores.items(), heights, strict=True):
        # Evenly spaced ranks keep the shape and both extremes.
        ranks = np.linspace(0, len(values) - 1, min(len(values), _MOST_SCORES)).round().astype(int)
        jitter = (np.arange(len(ranks)) * 0.618 % 1 - 0.5) * 12
        canvas.dots(x(np.sort(values)[ranks]), y + jitter, styles[model].colour)
        left, median, right = x(np.quantile(values, [0.25, 0.5, 0.75]))
        canvas.line([left, right, right, left, left], y + np.array([-8, -8, 8, 8, -8]), INK, 0.8)
        canvas.line([median, median], [y - 8, y + 8], INK, 2)
    return canvas.svg()


def learning_plot(
    curves: Mapping[str, Floats], styles: Mapping[str, ModelStyle], title: str
) -> str:
    """Plot learning curves, each with the columns training rows, estimate, lower and upper."""
    points = np.concatenate([*curves.values()])
    ends = [end for curve in curves.values() for end in curve[-1, 2:]]  # earlier ones can be vast
    shown = {model: styles[model] for model in curves}
    spans = limits(points[:, 0]), limits([*points[:, 1], *ends])
    canvas, x, y = line_plot(shown, *spans, "training rows", title)
    for place, (model, curve) in enumerate(curves.items()):
        rows, estimates, lower, upper = curve.T
        style, across = styles[model], x(rows) + 2.5 * (place - (len(curves) - 1) / 2)
        canvas.segments(across, y(lower), across, y(upper), style.colour, alpha=0.5)
        canvas.line(across, y(estimates), style.colour, 1.6, style.dashes)
        canvas.markers(across, y(estimates), style, 6)
    return canvas.svg()


def rank_plot(
    ranks: Mapping[str, float], styles: Mapping[str, ModelStyle], groups: Sequence[Sequence[int]]
) -> str:
    """A row per model, best first, so that it suits a phone. A bar joins each group of rows."""
    values = np.array([*ranks.values()])
    gap = min(7, 70 / max(1, len(groups)))
    span = limits([1, len(ranks)], margin=0.04)
    canvas, x, heights = _rows(list(ranks), span, "mean rank (1 is best)", 4, gap * len(groups))
    _label_rows(canvas, list(ranks), x, heights)
    for place, group in enumerate(groups):
        across = x.end + 6 + gap * place
        canvas.line([across, across], heights[[group[0], group[-1]]], INK, gap * 0.08)
        ends = heights[[row + 1 if row + 1 in group else row for row in group]]
        canvas.segments(across, heights[list(group)] - 4, across, ends + 4, INK, gap * 0.45)
    canvas.segments(x(values), heights, x.end, heights, MUTED, 0.6, (2, 4))
    for (model, rank), y in zip(ranks.items(), heights, strict=True):
        canvas.markers(x(rank), y, styles[model], 8)
    return canvas.svg()


def alike_groups(n_models: int, differing: Collection[Set[int]]) -> list[list[int]]:
    """Groups of positions, such that two share a group just if they are not a differing pair."""
    groups: list[list[int]] = []
    for pair in map(set, combinations(range(n_models), 2)):
        if pair not in differing and not any(pair.issubset(group) for group in groups):
            for other in range(n_models):
                if all({other, member} not in differing for member in pair):
                    pair.add(other)
            groups.append(sorted(pair))
    return groups


def _rows(
    labels: Sequence[str],
    span: tuple[float, float],
    title: str,
    top: float,
    right: float = 0,
    extra: float = 0,
) -> tuple[Canvas, AxisScale, Floats]:
    """A canvas with a row per label, each `extra` higher. Long labels stand above their rows."""
    widest = max(map(width_of, labels))
    is_beside = widest <= _WIDEST_LABEL_AT_SIDE
    pitch = extra + ((28 if len(labels) <= 10 and not extra else 21) if is_beside else 38)
    bottom = top + pitch * len(labels) + 4
    canvas = Canvas(bottom + 40)
    x = AxisScale(*span, widest + 10 if is_beside else 6, WIDTH - 10 - right)
    draw_x_axis(canvas, x, top, bottom, title)
    return (
        canvas,
        x,
        top + 2 + pitch * np.arange(len(labels)) + (pitch / 2 if is_beside else 27 + extra / 2),
    )


def _draw_reference(
    canvas: Canvas, x: float, labels: Sequence[str], heights: Floats, top: float, extra: float = 0
) -> None:
    """A dashed upright line, which pauses at the labels that stand above their rows."""
    starts, ends = np.array([top]), np.array([canvas.height - 40])
    if max(map(width_of, labels)) > _WIDEST_LABEL_AT_SIDE:
        starts, ends = heights - 8 - extra / 2, heights + 11 + extra / 2
    canvas.segments(x, starts, x, ends, MUTED, 1, (4, 3))


def _label_rows(
    canvas: Canvas, labels: Sequence[str], x: AxisScale, heights: Floats, extra: float = 0
) -> None:
    is_beside = max(map(width_of, labels)) <= _WIDEST_LABEL_AT_SIDE
    if extra or not is_beside:  # or a label could belong to the row above it
        between = heights[:-1] + 11 + extra / 2
        canvas.segments(x.start, between, x.end, between, GRID, 1.5)
    for label, y in zip(labels, heights, strict=True):
        if is_beside:
            canvas.text(x.start - 8, y, shortened(label, _WIDEST_LABEL_AT_SIDE), "right")
        else:
            canvas.text(x.start, y - 16 - extra / 2, shortened(label, WIDTH - 10))
