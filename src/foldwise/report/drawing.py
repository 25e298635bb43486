"""Which plots a dataset gets, and which job draws each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.compare.records import Record, grouped
from foldwise.compare.verdict.studies import level_name
from foldwise.config.run import TRIVIAL_MODELS
from foldwise.domain import Floats
from foldwise.files import write_text
from foldwise.report.model_styles import INK, ModelStyle, styles_of
from foldwise.report.plots import class_curves, costs, estimates, scatter
from foldwise.report.plots.estimates import IntervalRow
from foldwise.report.plots.labels import shortened
from foldwise.report.plots.predictions import PredictionsFile
from foldwise.report.sections.costs import cost_yardstick
from foldwise.report.view import MOST_SIDE_BY_SIDE, DatasetView, RunView, plot_path
from foldwise.store.folder import model_path, table_path
from foldwise.tasks import TASKS

Plots = Iterator[tuple[str, str]]  # a name and its SVG

_OF_A_PAIR = ModelStyle(INK, "o", "●", ())
_ROOM_IN_A_PAIR = 160
_MOST_COLUMNS = 15
_MOST_LABELS = 40
_CLASS_PLOTS = {
    "roc": class_curves.roc_plot,
    "precision_recall": class_curves.precision_plot,
    "calibration": class_curves.calibration_plot,
    "decision_curve": class_curves.decision_plot,
}


def draw_plots(
    out: Path,
    dataset: str,
    tables: Mapping[str, pd.DataFrame],
    part: int,
    parts: int,
    models: Sequence[str],
) -> None:
    view = DatasetView(RunView(tables), dataset)
    painter = _Painter(out, view, styles_of([*models, *view.run.models]))
    # The plots from predictions stay together, so that each file is read once.
    shares = [
        painter.from_predictions,
        painter.from_estimates,
        painter.from_splits,
        painter.from_studies,
        painter.from_costs,
    ]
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
                IntervalRow(model, *self._numbers(row, "estimate"), self.styles[model])
                for model, row in board.items()
            ]
            yardstick = view.yardstick or ""
            line = self._factor * board[yardstick]["estimate"] if yardstick in board else None
            yield "leaderboard", estimates.interval_plot(intervals, self._title, line, yardstick)
        # The plot above shows the gaps to the trivial models, which would dwarf the others here.
        compared = set(board) - set(TRIVIAL_MODELS)
        if len(compared) < 2:
            compared |= set(board) & {view.yardstick}
        differences = [
            IntervalRow(
                _pair_label(row), *self._numbers(row, "difference"), _OF_A_PAIR, bool(row["winner"])
            )
            for row in view.shown_pairs
            if row["difference"] is not None and {row["model_a"], row["model_b"]} <= compared
        ]
        if differences:
            unit = "percentage points" if view.style.is_percent else view.primary.title
            title = f"lead of the first, in {unit}"
            yield "differences", estimates.interval_plot(differences, title, 0, "no difference")

    def from_splits(self) -> Plots:
        view, title = self.view, self._title
        if (table := view.run.tables.get("scores")) is None:
            return
        primary = table.loc[table["metric"] == view.metric].dropna(subset="value")
        primary = primary[~primary["model"].isin(view.off_scale)]
        scores = {
            model: self._factor * values.to_numpy()
            for model, values in primary.groupby("model")["value"]
        }
        # Under leave-one-out, the score of a split is that of one row.
        if len(primary) > len(scores) and not primary["n_test"].eq(1).fillna(False).all():
            ordered = {model: scores[model] for model in view.order if model in scores}
            yield "scores", estimates.score_plot(ordered, self.styles, title)
        points = grouped(
            (r for r in view.rows("learning_curves") if view.fits_scale(r["estimate"])), "model"
        )
        curves = {
            model: np.array(
                [[row["n_train"], *self._numbers(row, "estimate")] for row in points[model]]
            )
            for model in view.featured
            if model in points
        }
        if curves:
            yield "learning_curves", estimates.learning_plot(curves, self.styles, title)

    def from_studies(self) -> Plots:
        view = self.view
        if external := view.of_primary("external"):
            rows = [("development", row) for row in view.rows("leaderboard")]
            rows += [(f"external: {row['test_set']}", row) for row in external]
            yield from self._side_by_side("external", rows, self._title)
        levels = [(level_name(row), row) for row in view.of_primary("subgroups")]
        yield from self._side_by_side("subgroups", levels, self._title)
        places = {column: n for n, column in enumerate(view.important_columns[:_MOST_COLUMNS])}
        columns = [(r["column"], r) for r in view.of_primary("importance") if r["column"] in places]
        columns.sort(key=lambda labelled: places[labelled[0]])
        yield from self._side_by_side(
            "importance", columns, f"loss when shuffled, in {view.unit}", 0
        )

    def from_costs(self) -> Plots:
        view = self.view
        points = grouped(view.rows("cost_curves"), "model")
        curves = {
            model: np.array([[row["threshold"], row["cost"]] for row in points[model]])
            for model in view.featured
            if model in points
        }
        if not curves:
            return
        decisions = {row["model"]: row for row in view.rows("decisions") if row["cost"] is not None}
        marks = {
            model: (row["threshold"], row["cost"])
            for model, row in decisions.items()
            if model in curves and row["threshold"] is not None
        }
        yardstick = cost_yardstick(view) or ""
        level = (yardstick, decisions[yardstick]["cost"]) if yardstick in decisions else None
        yield "cost_curve", costs.cost_plot(curves, marks, self.styles, level)

    def _side_by_side(
        self,
        name: str,
        rows: Sequence[tuple[str, Record]],
        title: str,
        reference: float | None = None,
    ) -> Plots:
        """`rows` have their labels."""
        found = {(label, row["model"]): self._numbers(row, "estimate") for label, row in rows}
        labels = list(dict.fromkeys(label for label, _ in found))[:_MOST_LABELS]
        present = {model for _, model in found} - set(self.view.off_scale)
        series = {
            model: np.array([found.get((label, model), [np.nan] * 3) for label in labels])
            for model in self.view.contenders[:MOST_SIDE_BY_SIDE]
            if model in present
        }
        if series:
            yield (
                name,
                estimates.models_interval_plot(labels, series, self.styles, title, reference),
            )

    def from_predictions(self) -> Plots:
        view, facts, styles = self.view, self.view.facts, self.styles
        if not facts:
            return
        weights = self._row_weights()
        files = {
            model: PredictionsFile(path, weights)
            for model in view.featured
            if (path := model_path(self.out, "predictions", view.name, model, ".parquet")).exists()
        }
        if not TASKS[facts["task"]].has_classes:
            if dots := {model: scatter.dots_of(file) for model, file in files.items()}:
                yield "predicted", scatter.predicted_plot(dots, styles, facts["target"])
                yield "residuals", scatter.residual_plot(dots, styles, facts["target"])
            if bounded := {model: own for model, own in dots.items() if own.bounds is not None}:
                yield "prediction_intervals", scatter.bounds_plot(bounded, styles, facts["target"])
            return
        settings = facts["positive"], facts["classes"], view.confidence
        curves = {
            model: found
            for model, file in files.items()
            if (found := class_curves.curves_of(file, *settings))
        }
        for name, plot in _CLASS_PLOTS.items():
            if curves and (svg := plot(curves, styles)):
                yield name, svg

    def _row_weights(self) -> Floats | None:
        if not (column := self.view.facts.get("weight")):
            return None
        path = table_path(self.out, "data", self.view.name)
        return pd.read_parquet(path, columns=[column])[column].to_numpy(np.float64)

    @property
    def _factor(self) -> float:
        return 100 if self.view.style.is_percent else 1

    @property
    def _title(self) -> str:
        return self.view.primary.titled("%" * self.view.style.is_percent)

    def _numbers(self, row: Record, centre: str) -> tuple[float, float, float]:
        numbers = np.array([row[centre], row["lower"], row["upper"]], float)
        value, lower, upper = self._factor * numbers
        return value, lower, upper


def _pair_label(row: Record) -> str:
    return " vs ".join(shortened(row[side], _ROOM_IN_A_PAIR) for side in ("model_a", "model_b"))
