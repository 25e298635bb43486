"""The plots of splits by time: the predictions, and the scores and coverage of each period."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from foldwise.compare.records import Record
from foldwise.domain import Floats
from foldwise.read.cells.dates import are_basic_dates
from foldwise.report.model_styles import INK, NEUTRAL, ModelStyle
from foldwise.report.plots.chart import Chart, Line, Panel, limits, model_line
from foldwise.report.plots.predictions import PredictionsFile

MOST_TIMES = 200  # beyond this, neighbouring times share a point
_MOST_TICKS = 3  # a date is a wide label
_MOST_MARKED = 30


def over_time_plot(
    files: Mapping[str, PredictionsFile],
    times: pd.Series,
    styles: Mapping[str, ModelStyle],
    target: str,
) -> Chart:
    """Plot the mean actual and predicted value at each time. `times` has the dataset's rows."""
    first = next(iter(files.values()))
    code, distinct = pd.factorize(times.take(first.rows), sort=True)
    if distinct.dtype.kind in "iu" and are_basic_dates(distinct.to_numpy()):
        distinct = pd.to_datetime(distinct.astype(str), format="%Y%m%d")
    step = -(-len(distinct) // MOST_TIMES)
    point, shown = code // step, distinct[::step]
    weights = np.ones(len(point)) if first.weights is None else first.weights

    def means(values: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.bincount(point, weights * values) / np.bincount(point, weights)

    x = shown.to_numpy().astype(float)
    actual = means(first.numbers("actual"))
    predicted = {model: means(file.numbers("predicted")) for model, file in files.items()}
    marked = None if len(x) <= _MOST_MARKED else slice(0)
    lines = [model_line(x, y, m, styles[m], width=1.1, marked=marked) for m, y in predicted.items()]
    # The parentheses keep it apart from any model.
    lines.insert(1, Line(x, actual, INK, width=1.1, label="(actual)"))
    places = _spread(len(x))
    title = f"mean {target}" if len(point) > len(x) else target
    spans = limits(x, 0.02), limits([actual, *predicted.values()])
    labels = [f"{t:.15g}" if isinstance(t, float) else str(t) for t in shown[places].tolist()]
    labels = [label.removesuffix(" 00:00:00") for label in labels]
    panel = Panel(lines, *spans, str(times.name), title, x[places], x_labels=labels)
    points = [
        {"model": model, "time": shown, "actual": actual, "predicted": values}
        for model, values in predicted.items()
    ]
    return Chart([panel], points)


def periods_plot(
    rows: Mapping[str, Sequence[Record]],
    column: str,
    factor: float,
    styles: Mapping[str, ModelStyle],
    title: str,
    level: float | None = None,
) -> Chart:
    """Plot a column of each model's rows of `tables/periods`, with a line at the `level`."""
    periods = next(iter(rows.values()))
    x, starts = np.arange(len(periods), dtype=float), [row["start"] for row in periods]
    values = {m: factor * np.array([r[column] for r in own], float) for m, own in rows.items()}
    marked = None if len(x) <= _MOST_MARKED else slice(0)
    lines = [model_line(x, y, model, styles[model], marked=marked) for model, y in values.items()]
    across, heights = limits(x), [*np.ravel([*values.values()])]
    if level is not None:
        heights.append(level)
        lines.append(Line(across, [level, level], NEUTRAL.colour, dashes=(3, 3), label="(level)"))
    places = _spread(len(x))
    labels = [starts[place] for place in places]
    panel = Panel(
        lines, across, limits(heights), "start of period", title, x[places], x_labels=labels
    )
    when: dict[str, Any] = {key: [row[key] for row in periods] for key in ("fold", "start", "end")}
    return Chart([panel], [{"model": m, **when, column: y} for m, y in values.items()])


def _spread(count: int) -> list[int]:
    """The positions of the points that get a label."""
    return sorted(set(np.linspace(0, count - 1, _MOST_TICKS).round().astype(int).tolist()))
