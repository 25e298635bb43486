"""Which plots a dataset gets, and which job draws each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.config.run import BASELINE
from foldwise.files import write_text
from foldwise.report.model_styles import INK, ModelStyle, styles_of
from foldwise.report.plots import estimates, predictions
from foldwise.report.plots.estimates import IntervalRow
from foldwise.report.plots.labels import shortened
from foldwise.report.view import DatasetView, Record, RunView, grouped, plot_path
from foldwise.store.folder import model_path
from foldwise.tasks import TASKS

Plots = Iterator[tuple[str, str]]  # a name and its SVG

_OF_A_PAIR = ModelStyle(INK, "o", "●", ())
_ROOM_IN_A_PAIR = 165


def draw_plots(
    out: Path,
    dataset: str,
    tables: Mapping[str, pd.DataFrame],
    part: int,
    parts: int,
    models: Sequence[str],
) -> None:
    view = DatasetView(RunView(tables), dataset)
    painter = _Painter(out, view, styles_of([*models, *tables["models"]["model"]]))
    # The plots from predictions stay together, so that each file is read once.
    shares = [painter.from_predictions, painter.from_estimates, painter.from_splits]
    for position, share in enumerate(shares):
        if min(position, parts - 1) == part:
            for name, svg in share():
                write_text(out / plot_path(dataset, name), svg)


@dataclass(frozen=True)
class _Painter:
    out: Path
    view: DatasetView
    styles: Mapping[str, ModelStyle]

    def from_estimates(self) -> Plots:
        view = self.view
        board = {
            row["model"]: row
            for row in view.rows("leaderboard")
            if view.fits_scale(row["estimate"])
        }
        if board:
            intervals = [
                IntervalRow(model, *_numbers(row, "estimate"), self.styles[model])
                for model, row in board.items()
            ]
            baseline = board.get(BASELINE, {}).get("estimate")
            title = view.primary.titled
            yield "leaderboard", estimates.interval_plot(intervals, title, baseline, BASELINE)
        # The plot above shows the gaps to the baseline, which would dwarf the others here.
        compared = set(board) - {BASELINE} if len(board) > 2 else set(board)
        differences = [
            IntervalRow(
                _pair_label(row), *_numbers(row, "difference"), _OF_A_PAIR, bool(row["winner"])
            )
            for row in view.shown_pairs
            if row["difference"] is not None and {row["model_a"], row["model_b"]} <= compared
        ]
        if differences:
            side = "left" if view.primary.is_loss else "right"
            title = f"difference in {view.primary.title} ({side} favours the first)"
            yield "differences", estimates.interval_plot(differences, title, 0, "no difference")

    def from_splits(self) -> Plots:
        view, title = self.view, self.view.primary.titled
        table = view.run.tables["scores"]
        primary = table.loc[table["metric"] == view.metric].dropna(subset="value")
        primary = primary[~primary["model"].isin(view.off_scale)]
        scores = {model: values.to_numpy() for model, values in primary.groupby("model")["value"]}
        # Under leave-one-out, the score of a split is that of one row.
        if len(primary) > len(scores) and primary["n_test"].max() > 1:
            ordered = {model: scores[model] for model in view.order if model in scores}
            yield "scores", estimates.score_plot(ordered, self.styles, title)
        points = grouped(
            (r for r in view.rows("learning_curves") if view.fits_scale(r["estimate"])), "model"
        )
        curves = {
            model: np.array([[row["n_train"], *_numbers(row, "estimate")] for row in points[model]])
            for model in view.featured
            if model in points
        }
        if curves:
            yield "learning_curves", estimates.learning_plot(curves, self.styles, title)

    def from_predictions(self) -> Plots:
        view, facts = self.view, self.view.facts
        paths = {
            m: model_path(self.out, "predictions", view.name, m, ".parquet") for m in view.featured
        }
        if not TASKS[facts["task"]].has_classes:
            if dots := {model: predictions.dots_of(path) for model, path in paths.items()}:
                yield "predicted", predictions.predicted_plot(dots, self.styles, facts["target"])
                yield "residuals", predictions.residual_plot(dots, self.styles, facts["target"])
            return
        curves = {
            model: found
            for model, path in paths.items()
            if (found := predictions.curves_of(path, facts["positive"], facts["classes"]))
        }
        if curves:
            yield "roc", predictions.roc_plot(curves, self.styles)
            yield "precision_recall", predictions.precision_plot(curves, self.styles)
            if calibration := predictions.calibration_plot(curves, self.styles):
                yield "calibration", calibration


def _numbers(row: Record, centre: str) -> tuple[float, float, float]:
    value, lower, upper = np.array([row[centre], row["lower"], row["upper"]], float)
    return value, lower, upper


def _pair_label(row: Record) -> str:
    return " − ".join(shortened(row[side], _ROOM_IN_A_PAIR) for side in ("model_a", "model_b"))
