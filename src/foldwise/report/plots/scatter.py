"""A regression's predictions and residuals, as dots."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from foldwise.domain import Floats
from foldwise.report.model_styles import MUTED, ModelStyle
from foldwise.report.plots.axes import AxisScale, draw_panel, limits
from foldwise.report.plots.canvas import WIDTH, Canvas
from foldwise.report.plots.labels import shortened
from foldwise.report.plots.predictions import PredictionsFile
from foldwise.report.view import MOST_DOTS

_PANEL_HEIGHT = 176
_WILD = 5  # a model whose range is this many times the narrowest gets a scale of its own
_DOT, _SMALLEST_DOT, _LARGEST_DOT = 3, 1, 10


class Dots(NamedTuple):
    actual: Floats
    predicted: Floats
    size: Floats
    bounds: Floats | None  # lower and upper, of prediction intervals


def dots_of(file: PredictionsFile) -> Dots:
    """Sample the first repeat, alike for every model. A dot's area follows its weight."""
    weights = file.weights()
    first = np.flatnonzero((file.numbers("repeat") == 0) & (weights > 0))
    first = first[np.argsort(file.numbers("row")[first], kind="stable")]
    if len(first) > MOST_DOTS:
        first = np.random.default_rng(0).choice(first, MOST_DOTS, replace=False)
    sizes = (_DOT * np.sqrt(weights[first] / weights[first].mean())).round()
    sizes = sizes.clip(_SMALLEST_DOT, _LARGEST_DOT)
    actual, predicted = (file.numbers(column)[first] for column in ("actual", "predicted"))
    ends = [file.numbers(end)[first] for end in ("lower", "upper")] if file.has_bounds else None
    return Dots(actual, predicted, sizes, None if ends is None else np.array(ends))


def predicted_plot(dots: Mapping[str, Dots], styles: Mapping[str, ModelStyle], target: str) -> str:
    spans = _shared({m: limits([*own.actual, *own.predicted]) for m, own in dots.items()})
    canvas = _panels_canvas(len(dots), f"actual {target}", f"predicted {target}")
    for place, (model, own) in enumerate(dots.items()):
        span = spans[model]
        x, y = _panel(canvas, place, len(dots), model, styles[model], span, span)
        _draw_dots(canvas, x(own.actual), y(own.predicted), own.size, styles[model].colour)
        canvas.line(x(span), y(span), MUTED, 0.8)
    return canvas.svg()


def residual_plot(dots: Mapping[str, Dots], styles: Mapping[str, ModelStyle], target: str) -> str:
    residuals = {model: own.actual - own.predicted for model, own in dots.items()}
    across = _shared({model: limits(own.predicted) for model, own in dots.items()})
    up = _shared({model: limits([*values, *-values]) for model, values in residuals.items()})
    canvas = _panels_canvas(len(dots), f"predicted {target}", "actual minus predicted")
    for place, (model, own) in enumerate(dots.items()):
        x, y = _panel(canvas, place, len(dots), model, styles[model], across[model], up[model])
        _draw_dots(canvas, x(own.predicted), y(residuals[model]), own.size, styles[model].colour)
        canvas.line([x.start, x.end], y([0, 0]), MUTED, 0.8)
    return canvas.svg()


def bounds_plot(dots: Mapping[str, Dots], styles: Mapping[str, ModelStyle], target: str) -> str:
    across = _shared({model: limits(own.predicted) for model, own in dots.items()})
    bounds = {model: own.bounds for model, own in dots.items() if own.bounds is not None}
    up = _shared({m: limits(np.append(own.actual, bounds[m])) for m, own in dots.items()})
    canvas = _panels_canvas(len(dots), f"predicted {target}", f"actual {target}")
    for place, (model, own) in enumerate(dots.items()):
        style, (lower, upper) = styles[model], bounds[model]
        x, y = _panel(canvas, place, len(dots), model, style, across[model], up[model])
        places, heights = x(own.predicted), y(own.actual)
        canvas.segments(places, y(lower), places, y(upper), style.colour, alpha=0.2)
        holds = (lower <= own.actual) & (own.actual <= upper)
        for shown, colour in ((holds, style.colour), (~holds, "#000")):
            _draw_dots(canvas, places[shown], heights[shown], own.size[shown], colour)
    return canvas.svg()


def _draw_dots(canvas: Canvas, x: Floats, y: Floats, sizes: Floats, colour: str) -> None:
    for size in np.unique(sizes):
        canvas.dots(x[sizes == size], y[sizes == size], colour, size)


def _shared(spans: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    narrowest = min(high - low for low, high in spans.values())
    tame = {m: span for m, span in spans.items() if span[1] - span[0] <= _WILD * narrowest}
    common = limits(list(tame.values()), margin=0)
    return {model: common if model in tame else span for model, span in spans.items()}


def _panels_canvas(n_panels: int, x_title: str, y_title: str) -> Canvas:
    canvas = Canvas(40 + _grid(n_panels)[1] * -(-n_panels // 2))
    canvas.text(2, 9, shortened(y_title, WIDTH - 4), colour=MUTED)
    canvas.text(WIDTH / 2, canvas.height - 10, shortened(x_title, WIDTH - 4), "center", MUTED)
    return canvas


def _grid(n_panels: int) -> tuple[float, float]:
    return (WIDTH / 2, _PANEL_HEIGHT) if n_panels > 1 else (WIDTH, 1.6 * _PANEL_HEIGHT)


def _panel(
    canvas: Canvas,
    place: int,
    n_panels: int,
    model: str,
    style: ModelStyle,
    *spans: tuple[float, float],
) -> tuple[AxisScale, AxisScale]:
    width, height = _grid(n_panels)
    left, top = place % 2 * width, 22 + place // 2 * height
    canvas.markers(left + 7, top + 9, style)
    canvas.text(left + 16, top + 9, shortened(model, width - 22))
    x_span, y_span = spans
    return draw_panel(
        canvas, (left, top + 24, left + width - 12, top + height - 26), x_span, y_span
    )
