"""The tables as plain rows, and the choice of what is shown, which plots and page share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import pandas as pd

from foldwise.config.run import BASELINE
from foldwise.files import file_name
from foldwise.report.shown_metric import ShownMetric, shown_metric
from foldwise.wording import percent

Record = dict[str, Any]

MOST_FEATURED = 6  # lines in one plot
MOST_PAIRS = 21  # above this, only the best model is set against the others
MOST_PREDICTIONS = 200_000  # for curves, further repeats are left out beyond this
MOST_DOTS = 500  # per model, in a scatter plot

_FAR_BEHIND = 10  # times the span from the best model to the baseline
_OF_PRIMARY_METRIC = ("comparisons", "learning_curves")


def records(table: pd.DataFrame | None) -> list[Record]:
    """Rows with None for null."""
    if table is None or table.empty:
        return []
    columns = [column.to_numpy(object, na_value=None).tolist() for _, column in table.items()]
    names = list(table.columns)
    return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]


def grouped(rows: Iterable[Record], column: str) -> dict[Any, list[Record]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return dict(groups)


def plot_path(dataset: str, plot: str) -> str:
    return f"plots/{file_name(dataset)}/{plot}.svg"


class RunView:
    """Converts each table when it is first needed."""

    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self.tables = tables
        self._rows: dict[str, dict[str | None, list[Record]]] = {}

    @cached_property
    def datasets(self) -> list["DatasetView"]:
        named = [*self.by_dataset("datasets"), *self.by_dataset("leaderboard")]
        return [DatasetView(self, name) for name in dict.fromkeys(named) if name is not None]

    def shown(self, metric: str) -> ShownMetric:
        """As on the first dataset that has the metric."""
        found = (view.metrics[metric] for view in self.datasets if metric in view.metrics)
        return next(found, None) or shown_metric(metric, {})

    def by_dataset(self, name: str) -> dict[str | None, list[Record]]:
        if name not in self._rows:
            table = self.tables.get(name)
            if table is not None and name in _OF_PRIMARY_METRIC:
                primary = {
                    d: rows[0]["metric"] for d, rows in self.by_dataset("leaderboard").items()
                }
                table = table[table["metric"] == table["dataset"].map(primary).astype("str")]
            if table is not None and name == "confusion":
                table = table[table["mean_count"] > 0]
            self._rows[name] = grouped(records(table), "dataset")
        return self._rows[name]


@dataclass(frozen=True)
class DatasetView:
    run: RunView
    name: str

    def rows(self, table: str) -> list[Record]:
        """Comparisons and learning curves are those of the primary metric."""
        return self.run.by_dataset(table).get(self.name, [])

    @property
    def facts(self) -> Record:
        return self.rows("datasets")[0]

    @property
    def metric(self) -> str:
        return (self.rows("leaderboard") or self.rows("datasets"))[0]["metric"]

    @cached_property
    def metrics(self) -> dict[str, ShownMetric]:
        by_name = grouped(self.rows("metrics"), "metric")
        return {name: shown_metric(name, rows[0]) for name, rows in by_name.items()}

    @property
    def primary(self) -> ShownMetric:
        return self.metrics.get(self.metric) or shown_metric(self.metric, {})

    @property
    def level(self) -> str:
        """The confidence of the intervals, as in "95%"."""
        return percent(self.confidence)

    @cached_property
    def confidence(self) -> float:
        return next(iter(self.rows("metrics")), {}).get("confidence") or 0.95

    @cached_property
    def order(self) -> list[str]:
        """The scored models, best first."""
        return [row["model"] for row in self.rows("leaderboard")]

    @cached_property
    def contenders(self) -> list[str]:
        return [model for model in self.order if model != BASELINE]

    @property
    def featured(self) -> list[str]:
        return self.contenders[:MOST_FEATURED]

    def fits_scale(self, estimate: float | None) -> bool:
        """A value far behind the baseline would squash the others in a plot."""
        low, high = self._scale
        return estimate is not None and low <= estimate <= high

    @property
    def off_scale(self) -> list[str]:
        valued = [row for row in self.rows("leaderboard") if row["estimate"] is not None]
        return [row["model"] for row in valued if not self.fits_scale(row["estimate"])]

    @cached_property
    def _scale(self) -> tuple[float, float]:
        ahead = self.order.index(BASELINE) + 1 if BASELINE in self.order else 0
        rows, columns = self.rows("leaderboard")[:ahead], ("estimate", "lower", "upper")
        ends = [row[column] for row in rows for column in columns if row[column] is not None]
        if self.primary.is_bounded or len(set(ends)) < 2:
            return -inf, inf
        reach = _FAR_BEHIND * (max(ends) - min(ends))
        return min(ends) - reach, max(ends) + reach

    @cached_property
    def pairs(self) -> list[Record]:
        """The comparisons with the better placed model as a, in the leaderboard's order."""
        place = {model: i for i, model in enumerate(self.order)}
        pairs = [
            row if place[row["model_a"]] < place[row["model_b"]] else _turned(row)
            for row in self.rows("comparisons")
        ]
        return sorted(pairs, key=lambda row: (place[row["model_a"]], place[row["model_b"]]))

    @property
    def shown_pairs(self) -> list[Record]:
        return self.pairs if len(self.pairs) <= MOST_PAIRS else self.pairs[: len(self.order) - 1]


def _turned(row: Record) -> Record:
    """The same comparison as b minus a. The statistic, which is never shown, is dropped."""

    def negated(column: str) -> float | None:
        return None if row[column] is None else -row[column]

    return row | {
        "model_a": row["model_b"],
        "model_b": row["model_a"],
        "difference": negated("difference"),
        "lower": negated("upper"),
        "upper": negated("lower"),
        "p_a_better": row["p_b_better"],
        "p_b_better": row["p_a_better"],
        "statistic": None,
    }
