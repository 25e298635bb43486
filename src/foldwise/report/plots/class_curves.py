"""The curves that are drawn from a classifier's held-out scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.domain import Floats
from foldwise.report.model_styles import INK, MUTED, NEUTRAL, ModelStyle
from foldwise.report.plots.chart import Band, Chart, Line, Mark, Panel, model_line
from foldwise.report.plots.curves import (
    STEPS,
    THRESHOLDS,
    Calibration,
    Tally,
    calibration_points,
    net_benefits,
    ranking_curves,
)
from foldwise.report.plots.predictions import PredictionsFile
from foldwise.report.view import MOST_BANDS

Curve = tuple[Floats, Floats]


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
    codes, weights = file.codes("actual", list(columns)), file.weights
    per_class, shares = [], []
    likeliest, happened = np.full(len(codes), np.nan), np.zeros(len(codes), bool)
    for code, (name, column) in enumerate(columns.items()):
        if positive in (None, name):
            values, is_class = file.numbers(column), codes == code
            if curves := ranking_curves(tally := Tally(is_class, values, weights)):
                per_class.append(curves)
                shares.append(tally.prevalence)
            if positive is None:
                best = np.fmax(values, likeliest)
                happened, likeliest = np.where(best == likeliest, happened, is_class), best
    if not per_class:
        return None
    roc, precision = np.mean(per_class, axis=0)
    calibration = benefits = None
    if columns is probabilities:
        if positive is None:
            tally = Tally(happened, likeliest, weights)
        else:
            benefits = net_benefits(tally)
        calibration = calibration_points(tally, file.rows, confidence)
    return Curves(roc, precision, float(np.mean(shares)), calibration, benefits)


def roc_plot(curves: Mapping[str, Curves], styles: Mapping[str, ModelStyle]) -> Chart:
    lines = {m: (np.append(0, STEPS), np.append(0, c.roc)) for m, c in curves.items()}
    points = [{"model": m, "false_positive_rate": x, "recall": y} for m, (x, y) in lines.items()]
    panel = _unit_panel(_lines(lines, styles), (0, 1), "false positive rate", "recall")
    return Chart([panel], points)


def precision_plot(curves: Mapping[str, Curves], styles: Mapping[str, ModelStyle]) -> Chart:
    lines = {model: (STEPS, own.precision) for model, own in curves.items()}
    points = [{"model": m, "recall": x, "precision": y} for m, (x, y) in lines.items()]
    level = next(iter(curves.values())).prevalence
    panel = _unit_panel(_lines(lines, styles), (level, level), "recall", "precision")
    return Chart([panel], points)


def calibration_plot(
    curves: Mapping[str, Curves], styles: Mapping[str, ModelStyle]
) -> Chart | None:
    bins = {m: one.calibration for m, one in curves.items() if one.calibration is not None}
    if not bins:
        return None
    marks = _lines({model: (own.probability, own.observed) for model, own in bins.items()}, styles)
    for model, own in list(bins.items())[:MOST_BANDS]:
        marks.append(Band(own.probability, own.lower, own.upper, styles[model].colour))
    # A rare class would leave most of the unit square empty.
    top = min(1, 1.1 * max(max(*own.probability, *own.upper) for own in bins.values()))
    panel = _unit_panel(marks, (0, top), "predicted probability", "observed share", top)
    return Chart([panel], [{"model": model} | own._asdict() for model, own in bins.items()])


def decision_plot(curves: Mapping[str, Curves], styles: Mapping[str, ModelStyle]) -> Chart | None:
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

    marks = _lines({model: visible(own) for model, (own, _) in benefits.items()}, styles)
    # The parentheses keep these apart from any model's name in the legend.
    marks.append(Line(*visible(treat_all), NEUTRAL.colour, dashes=(3, 3), label="(treat all)"))
    marks.append(Line([0, end], [0, 0], INK, 1.2, label="(treat none)"))
    points = [
        {"model": model, "threshold": THRESHOLDS, "net_benefit": own, "treat_all": treat_all}
        for model, (own, _) in benefits.items()
    ]
    panel = Panel(marks, (0, end), (floor, 1.05 * top), "threshold probability", "net benefit")
    return Chart([panel], points)


def _unit_panel(
    marks: Sequence[Mark],
    reference: tuple[float, float],
    x_title: str,
    y_title: str,
    top: float = 1,
) -> Panel:
    span = -0.015 * top, 1.015 * top
    return Panel([*marks, Line([0, top], reference, MUTED, 0.8)], span, span, x_title, y_title)


def _lines(lines: Mapping[str, Curve], styles: Mapping[str, ModelStyle]) -> list[Mark]:
    marks: list[Mark] = []
    for place, (model, (x, y)) in enumerate(lines.items()):
        marked = None if len(x) < len(THRESHOLDS) else slice(12 + 9 * place, -10, 66)
        marks.append(model_line(x, y, model, styles[model], size=5.5, marked=marked))
    return marks
