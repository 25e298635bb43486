"""A regression's predictions and residuals, as dots."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from foldwise.domain import Floats, Ints
from foldwise.report.model_styles import MUTED, ModelStyle
from foldwise.report.plots.chart import Chart, Dots, Line, Panel, Span, limits, strokes
from foldwise.report.plots.predictions import PredictionsFile
from foldwise.report.view import MOST_DOTS

_WILD = 5  # a model whose range is this many times the narrowest gets a scale of its own
_DOT, _SMALLEST_DOT, _LARGEST_DOT = 3, 1, 10


class DrawnRows(NamedTuple):
    row: Ints
    actual: Floats
    predicted: Floats
    size: Floats
    bounds: Floats | None  # lower and upper, of prediction intervals


Samples = Mapping[str, DrawnRows]


def sample_of(file: PredictionsFile) -> DrawnRows:
    """Sample the first repeat, alike for every model. A dot's area follows its weight."""
    rows = file.rows
    weights = np.ones(len(rows)) if file.weights is None else file.weights
    first = np.flatnonzero((file.numbers("repeat") == 0) & (weights > 0))
    first = first[np.argsort(rows[first], kind="stable")]
    if len(first) > MOST_DOTS:
        first = np.random.default_rng(0).choice(first, MOST_DOTS, replace=False)
    sizes = (_DOT * np.sqrt(weights[first] / weights[first].mean())).round()
    sizes = sizes.clip(_SMALLEST_DOT, _LARGEST_DOT)
    actual, predicted = (file.numbers(column)[first] for column in ("actual", "predicted"))
    ends = [file.numbers(end)[first] for end in ("lower", "upper")] if file.has_bounds else None
    return DrawnRows(
        rows[first], actual, predicted, sizes, None if ends is None else np.array(ends)
    )


def predicted_plot(samples: Samples, styles: Mapping[str, ModelStyle], target: str) -> Chart:
    spans = _shared({m: limits([own.actual, own.predicted]) for m, own in samples.items()})
    titles, panels = (f"actual {target}", f"predicted {target}"), []
    for model, own in samples.items():
        span, style = spans[model], styles[model]
        dots = Dots(own.actual, own.predicted, style.colour, own.size)
        marks = Line(span, span, MUTED, 0.8), dots
        panels.append(Panel(marks, span, span, *titles, name=model, style=style))
    return Chart(panels, [_points(model, own) for model, own in samples.items()])


def residual_plot(samples: Samples, styles: Mapping[str, ModelStyle], target: str) -> Chart:
    residuals = {model: own.actual - own.predicted for model, own in samples.items()}
    across = _shared({model: limits(own.predicted) for model, own in samples.items()})
    up = _shared({model: limits([values, -values]) for model, values in residuals.items()})
    titles, panels = (f"predicted {target}", "actual minus predicted"), []
    for model, own in samples.items():
        dots = Dots(own.predicted, residuals[model], styles[model].colour, own.size)
        marks = Line(across[model], [0, 0], MUTED, 0.8), dots
        spans = across[model], up[model]
        panels.append(Panel(marks, *spans, *titles, name=model, style=styles[model]))
    return Chart(panels, [_points(m, own, residual=residuals[m]) for m, own in samples.items()])


def bounds_plot(samples: Samples, styles: Mapping[str, ModelStyle], target: str) -> Chart:
    across = _shared({model: limits(own.predicted) for model, own in samples.items()})
    bounds = {model: own.bounds for model, own in samples.items() if own.bounds is not None}
    up = _shared({m: limits(np.append(own.actual, bounds[m])) for m, own in samples.items()})
    titles, panels, points = (f"predicted {target}", f"actual {target}"), [], []
    for model, own in samples.items():
        style, (lower, upper), x = styles[model], bounds[model], own.predicted
        holds = (lower <= own.actual) & (own.actual <= upper)
        marks = (
            Dots(x[~holds], own.actual[~holds], "#000", own.size[~holds]),
            Dots(x[holds], own.actual[holds], style.colour, own.size[holds]),
            strokes(x, lower, x, upper, style.colour, width=1, alpha=0.2),
        )
        panels.append(Panel(marks, across[model], up[model], *titles, name=model, style=style))
        points.append(_points(model, own, lower=lower, upper=upper))
    return Chart(panels, points)


def _points(model: str, own: DrawnRows, **more: Floats) -> dict[str, Any]:
    return {"model": model, "row": own.row, "actual": own.actual, "predicted": own.predicted} | more


def _shared(spans: Mapping[str, Span]) -> dict[str, Span]:
    narrowest = min(high - low for low, high in spans.values())
    tame = {m: span for m, span in spans.items() if span[1] - span[0] <= _WILD * narrowest}
    common = limits(list(tame.values()), margin=0)
    return {model: common if model in tame else span for model, span in spans.items()}
