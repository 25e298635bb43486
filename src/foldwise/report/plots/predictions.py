"""The plots that are drawn from held-out predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from foldwise.domain import Floats
from foldwise.report.model_styles import MUTED, ModelStyle
from foldwise.report.plots.axes import AxisScale, draw_panel, limits, line_plot
from foldwise.report.plots.canvas import WIDTH, Canvas
from foldwise.report.plots.curves import STEPS, calibration_points, ranking_curves
from foldwise.report.plots.labels import shortened
from foldwise.report.view import MOST_DOTS, MOST_PREDICTIONS

Curve = tuple[Floats, Floats]
_UNIT = (-0.015, 1.015)
_PANEL_HEIGHT = 176
_WILD = 5  # a model whose range is this many times the narrowest gets a scale of its own


class Predicted:
    """One model's first repeats, as many as `MOST_PREDICTIONS` allows, a column at a time."""

    def __init__(self, path: Path) -> None:
        self._file = pq.ParquetFile(path)
        repeats = self._file.read(["repeat"], use_threads=False).column(0).to_numpy()
        enough = max(1, np.count_nonzero(np.bincount(repeats).cumsum() <= MOST_PREDICTIONS))
        self._kept = pa.array(repeats < enough)

    def numbers(self, column: str) -> Floats:
        return self.column(column).to_numpy()

    def column(self, name: str) -> pa.ChunkedArray:
        return self._file.read([name], use_threads=False).column(0).filter(self._kept)

    def classes(self, kind: str) -> dict[str, str]:
        """Each class's column of `prob` or `score`."""
        names = self._file.schema_arrow.names
        return {n.removeprefix(f"{kind}_"): n for n in names if n.startswith(f"{kind}_")}


@dataclass(frozen=True)
class Curves:
    roc: Floats
    precision: Floats
    blind_precision: float
    calibration: Curve | None


def curves_of(path: Path, positive: str | None, n_classes: int) -> Curves | None:
    """For the positive class, or else the mean over each class against the rest."""
    predicted = Predicted(path)
    # An id column comes last, and may have any name.
    probabilities = dict(list(predicted.classes("prob").items())[:n_classes])
    scores = dict(list(predicted.classes("score").items())[:n_classes])
    columns = max(probabilities, scores, key=len)
    if len(columns) < max(2, n_classes):
        return None
    actual = predicted.column("actual").combine_chunks()
    codes = pc.index_in(actual, pa.array(list(columns), actual.type)).to_numpy(False)
    found, shares = [], []
    likeliest, happened = np.full(len(codes), -np.inf), np.zeros(len(codes), bool)
    for code, (name, column) in enumerate(columns.items()):
        if positive in (None, name):
            values, is_class = predicted.numbers(column), codes == code
            happened = np.where(values > likeliest, is_class, happened)
            likeliest = np.fmax(values, likeliest)
            if curves := ranking_curves(is_class, values):
                found.append(curves)
                shares.append(is_class.mean())
    if not found:
        return None
    roc, precision = np.mean(found, axis=0)
    n_rows = int(np.count_nonzero(np.bincount(predicted.numbers("row").astype(np.intp))))
    calibration = (
        calibration_points(happened, likeliest, n_rows) if columns is probabilities else None
    )
    return Curves(roc, precision, float(np.mean(shares)), calibration)


def roc_plot(curves: Mapping[str, Curves], styles: Mapping[str, ModelStyle]) -> str:
    lines = {m: (np.append(0, STEPS), np.append(0, c.roc)) for m, c in curves.items()}
    return _unit_plot(lines, styles, (0, 1), "false positive rate", "recall")


def precision_plot(curves: Mapping[str, Curves], styles: Mapping[str, ModelStyle]) -> str:
    lines = {model: (STEPS, found.precision) for model, found in curves.items()}
    blind = next(iter(curves.values())).blind_precision
    return _unit_plot(lines, styles, (blind, blind), "recall", "precision")


def calibration_plot(curves: Mapping[str, Curves], styles: Mapping[str, ModelStyle]) -> str | None:
    lines = {m: found.calibration for m, found in curves.items() if found.calibration is not None}
    if not lines:
        return None
    return _unit_plot(lines, styles, (0, 1), "predicted probability", "observed share")


def _unit_plot(
    lines: Mapping[str, Curve],
    styles: Mapping[str, ModelStyle],
    reference: tuple[float, float],
    x_title: str,
    y_title: str,
) -> str:
    canvas, x, y = line_plot({m: styles[m] for m in lines}, _UNIT, _UNIT, x_title, y_title)
    canvas.line(x([0, 1]), y(reference), MUTED, 0.8)
    for place, (model, (across, up)) in reversed(list(enumerate(lines.items()))):
        style = styles[model]
        canvas.line(x(across), y(up), style.colour, 1.6, style.dashes)
        marked = slice(None) if len(across) < len(STEPS) else slice(12 + 9 * place, -10, 66)
        canvas.markers(x(across[marked]), y(up[marked]), style, 5.5)
    return canvas.svg()


def dots_of(path: Path) -> Curve:
    """Actual and predicted values of the first repeat: the same sample for every model."""
    predicted = Predicted(path)
    first = np.flatnonzero(predicted.numbers("repeat") == 0)
    first = first[np.argsort(predicted.numbers("row")[first], kind="stable")]
    if len(first) > MOST_DOTS:
        first = np.random.default_rng(0).choice(first, MOST_DOTS, replace=False)
    return predicted.numbers("actual")[first], predicted.numbers("predicted")[first]


def predicted_plot(dots: Mapping[str, Curve], styles: Mapping[str, ModelStyle], target: str) -> str:
    spans = _shared({model: limits(np.concatenate(both)) for model, both in dots.items()})
    canvas = _panels_canvas(len(dots), f"actual {target}", f"predicted {target}")
    for place, (model, (actual, predicted)) in enumerate(dots.items()):
        span = spans[model]
        x, y = _panel(canvas, place, len(dots), model, styles[model], span, span)
        canvas.dots(x(actual), y(predicted), styles[model].colour)
        canvas.line(x(span), y(span), MUTED, 0.8)
    return canvas.svg()


def residual_plot(dots: Mapping[str, Curve], styles: Mapping[str, ModelStyle], target: str) -> str:
    residuals = {model: actual - predicted for model, (actual, predicted) in dots.items()}
    across = _shared({model: limits(predicted) for model, (_, predicted) in dots.items()})
    up = _shared({model: limits([*found, *-found]) for model, found in residuals.items()})
    canvas = _panels_canvas(len(dots), f"predicted {target}", "actual minus predicted")
    for place, (model, (_, predicted)) in enumerate(dots.items()):
        x, y = _panel(canvas, place, len(dots), model, styles[model], across[model], up[model])
        canvas.dots(x(predicted), y(residuals[model]), styles[model].colour)
        canvas.line([x.start, x.end], y([0, 0]), MUTED, 0.8)
    return canvas.svg()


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
