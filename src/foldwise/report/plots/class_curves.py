"""The curves that are drawn from a classifier's held-out scores."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.domain import Floats
from foldwise.report.model_styles import INK, MUTED, NEUTRAL, ModelStyle
from foldwise.report.plots.axes import AxisScale, line_plot
from foldwise.report.plots.canvas import Canvas
from foldwise.report.plots.curves import STEPS, Calibration, calibration_points, ranking_curves
from foldwise.report.plots.predictions import PredictionsFile
from foldwise.report.view import MOST_BANDS
from foldwise.score.formulas.decision import decision_curve

Curve = tuple[Floats, Floats]
THRESHOLDS = STEPS[1:-1]

_UNIT = (-0.015, 1.015)
_TREAT_ALL = ModelStyle(NEUTRAL.colour, "", "", (3, 3))
_TREAT_NONE = ModelStyle(INK, "", "", ())


@dataclass(frozen=True)
class Curves:
    roc: Floats
    precision: Floats
    prevalence: float
    calibration: Calibration | None
    net_benefits: Curve | None  # of the model and of treating all, at `THRESHOLDS`


def curves_of(
    file: PredictionsFile, positive: str | None, n_classes: int, confidence: float = 0.95
) -> Curves | None:
    """A model's curves for the positive class, or the mean over each class against the rest."""
    # An id column comes last, and may have any name.
    probabilities = dict(list(file.classes("prob").items())[:n_classes])
    scores = dict(list(file.classes("score").items())[:n_classes])
    columns = max(probabilities, scores, key=len)
    if len(columns) < max(2, n_classes):
        return None
    actual, weights = file.column("actual").combine_chunks(), file.weights()
    codes = pc.index_in(actual, pa.array(list(columns), actual.type)).to_numpy(False)
    per_class, shares = [], []
    likeliest, happened = np.full(len(codes), -np.inf), np.zeros(len(codes), bool)
    for code, (name, column) in enumerate(columns.items()):
        if positive in (None, name):
            values, is_class = file.numbers(column), codes == code
            happened = np.where(values > likeliest, is_class, happened)
            likeliest = np.fmax(values, likeliest)
            if curves := ranking_curves(is_class, values, weights):
                per_class.append(curves)
                shares.append(np.average(is_class, weights=weights))
    if not per_class:
        return None
    roc, precision = np.mean(per_class, axis=0)
    calibration = benefits = None
    if columns is probabilities:
        rows = file.numbers("row").astype(np.intp)
        calibration = calibration_points(happened, likeliest, rows, weights, confidence)
        if positive is not None:
            benefits = decision_curve(happened, likeliest, THRESHOLDS, weights)
    return Curves(roc, precision, float(np.mean(shares)), calibration, benefits)


def roc_plot(curves: Mapping[str, Curves], styles: Mapping[str, ModelStyle]) -> str:
    lines = {m: (np.append(0, STEPS), np.append(0, c.roc)) for m, c in curves.items()}
    canvas, x, y = _unit_panel(lines, styles, (0, 1), "false positive rate", "recall")
    return _with_lines(canvas, x, y, lines, styles)


def precision_plot(curves: Mapping[str, Curves], styles: Mapping[str, ModelStyle]) -> str:
    lines = {model: (STEPS, own.precision) for model, own in curves.items()}
    level = next(iter(curves.values())).prevalence
    canvas, x, y = _unit_panel(lines, styles, (level, level), "recall", "precision")
    return _with_lines(canvas, x, y, lines, styles)


def calibration_plot(curves: Mapping[str, Curves], styles: Mapping[str, ModelStyle]) -> str | None:
    bins = {m: one.calibration for m, one in curves.items() if one.calibration is not None}
    if not bins:
        return None
    lines = {model: (own.probability, own.observed) for model, own in bins.items()}
    # A rare class would leave most of the unit square empty.
    top = min(1, 1.1 * max(max(*own.probability, *own.upper) for own in bins.values()))
    titles = "predicted probability", "observed share"
    canvas, x, y = _unit_panel(lines, styles, (0, top), *titles, top)
    for model, own in list(bins.items())[:MOST_BANDS]:
        canvas.band(x(own.probability), y(own.lower), y(own.upper), styles[model].colour)
    return _with_lines(canvas, x, y, lines, styles)


def decision_plot(curves: Mapping[str, Curves], styles: Mapping[str, ModelStyle]) -> str | None:
    benefits = {m: c.net_benefits for m, c in curves.items() if c.net_benefits is not None}
    if not benefits:
        return None
    top = next(iter(curves.values())).prevalence
    treat_all = next(iter(benefits.values()))[1]
    is_useful = np.max([treat_all, *(own for own, _ in benefits.values())], axis=0) > 0.02 * top
    end = min(1.0, 1.2 * THRESHOLDS[is_useful].max(initial=top))
    floor = -0.2 * top

    def visible(values: Floats) -> Curve:
        return THRESHOLDS, np.where((values >= floor) & (end >= THRESHOLDS), values, np.nan)

    # The parentheses keep these apart from any model's name in the legend.
    keys = {m: styles[m] for m in benefits} | {
        "(treat all)": _TREAT_ALL,
        "(treat none)": _TREAT_NONE,
    }
    spans = (0, end), (floor, 1.05 * top)
    canvas, x, y = line_plot(keys, *spans, "threshold probability", "net benefit")
    canvas.line(x([0, end]), y([0, 0]), _TREAT_NONE.colour, 1.2)
    across, up = visible(treat_all)
    canvas.line(x(across), y(up), _TREAT_ALL.colour, 1.6, _TREAT_ALL.dashes)
    lines = {model: visible(own) for model, (own, _) in benefits.items()}
    return _with_lines(canvas, x, y, lines, styles)


def _unit_panel(
    lines: Mapping[str, Curve],
    styles: Mapping[str, ModelStyle],
    reference: tuple[float, float],
    x_title: str,
    y_title: str,
    top: float = 1,
) -> tuple[Canvas, AxisScale, AxisScale]:
    span = _UNIT[0] * top, _UNIT[1] * top
    canvas, x, y = line_plot({m: styles[m] for m in lines}, span, span, x_title, y_title)
    canvas.line(x([0, top]), y(reference), MUTED, 0.8)
    return canvas, x, y


def _with_lines(
    canvas: Canvas,
    x: AxisScale,
    y: AxisScale,
    lines: Mapping[str, Curve],
    styles: Mapping[str, ModelStyle],
) -> str:
    for place, (model, (across, up)) in reversed(list(enumerate(lines.items()))):
        style = styles[model]
        canvas.line(x(across), y(up), style.colour, 1.6, style.dashes)
        marked = slice(None) if len(across) < len(THRESHOLDS) else slice(12 + 9 * place, -10, 66)
        canvas.markers(x(across[marked]), y(up[marked]), style, 5.5)
    return canvas.svg()
