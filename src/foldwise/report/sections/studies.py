"""The sections that appear only when the config asks for them."""

from collections.abc import Callable
from dataclasses import dataclass

from foldwise.compare.records import grouped
from foldwise.report.blocks import PageSection, Plot, Text, row, section
from foldwise.report.tables import study_tables
from foldwise.report.tables.estimate_tables import metrics_tables
from foldwise.report.view import DatasetView


@dataclass(frozen=True)
class StudySections:
    view: DatasetView
    adjust: str
    plots: Callable[[str], list[Plot | None]]  # from their section's title

    def external(self) -> PageSection | None:
        return section(
            "External validation",
            *self.plots("External validation"),
            *map(self._test_set, grouped(self.view.rows("external"), "test_set")),
            aside="Each model was fitted on all development rows, and tested once on each "
            "external set. Nothing was trained or chosen on those.",
        )

    def _test_set(self, name: str) -> PageSection | None:
        view = self.view
        rows = grouped(view.rows("external"), "test_set")[name]
        shifts = study_tables.shift_table(view, name)
        is_steady = not shifts and any(r["test_set"] == name for r in view.rows("external_shift"))
        more = (
            study_tables.external_pairs_table(view, name, self.adjust),
            *metrics_tables(view, rows, f" on {name}"),
        )
        return section(
            name,
            row(study_tables.external_table(view, name), shifts),
            Text("No column's distribution is shown to have moved.", "aside")
            if is_steady
            else None,
            section("Differences and all metrics", *more, is_folded=True),
        )

    def subgroups(self) -> PageSection | None:
        view = self.view
        if not view.rows("subgroups") or not view.featured:
            return None
        best, *others = view.featured
        every_metric = study_tables.subgroup_metrics_tables(view, best) * (len(view.metrics) > 1)
        of_others = (study_tables.subgroups_table(view, model) for model in others)
        return section(
            "Subgroups",
            row(study_tables.subgroups_table(view, best), *self.plots("Subgroups")),
            section("All metrics by subgroup", *every_metric, is_folded=True),
            section("The other models by subgroup", row(*of_others), is_folded=True),
            aside="The held-out predictions, scored within each level. A small subgroup has a "
            "wide interval, so it can hide a real difference.",
        )

    def importance(self) -> PageSection | None:
        plots = self.plots("Importance of the columns")
        tables = study_tables.importance_tables(self.view)
        return section(
            "Importance of the columns",
            *([row(*tables, *plots)] if len(self.view.featured) <= 2 else [*plots, *tables]),
            aside=f"How much worse {self.view.primary.title} gets on held-out rows when a column "
            "is shuffled. It shows what a model relies on, and not what causes the target. "
            "Columns that carry the same information can all look unimportant.",
        )

    def effects(self) -> PageSection | None:
        plots = self.plots("Direction of the effects")
        aside = (
            "The mean prediction when all rows are given one value of a column, for the most "
            "important columns. Other columns are in tables/effects.csv. "
        )
        return section(
            "Direction of the effects",
            row(*plots, *study_tables.word_tables(self.view)),
            aside=aside * any(plots) + "This describes the fit on all rows, and not what would "
            "happen if you changed a value. Columns that go together can distort it.",
        )

    def coefficients(self) -> PageSection | None:
        return section(
            "Coefficients",
            row(*study_tables.coefficient_tables(self.view)),
            aside="Of the fit on all rows, per unit of each column as it stands in the data. A "
            "category's levels are set against its first. A penalty pulls coefficients towards 0.",
        )

    def prediction_intervals(self) -> PageSection | None:
        table, plots = study_tables.coverage_table(self.view), self.plots("Prediction intervals")
        return section("Prediction intervals", row(table, *plots))
