"""The sections about one dataset, with the captions that say how to read them."""

from dataclasses import dataclass, field
from pathlib import Path

from foldwise.compare.records import grouped
from foldwise.compare.verdict.text import short_name
from foldwise.compare.verdict.whole import fixed_test_set
from foldwise.report.blocks import Block, Items, PageSection, Plot, Text, row, section
from foldwise.report.sections.costs import cost_section
from foldwise.report.sections.studies import StudySections
from foldwise.report.tables import estimate_tables, model_tables
from foldwise.report.view import MOST_BANDS, MOST_DOTS, MOST_FEATURED, DatasetView, plot_path
from foldwise.wording import counted, listed

_MOST_LINES = 200  # of a final model's rules or tree
_MOST_GUESSES = 60


@dataclass
class DatasetSections:
    out: Path
    view: DatasetView
    adjust: str = "none"
    most_models: int = 0  # that get their errors by class and their final form shown
    plots: list[Plot] = field(default_factory=list)  # the most important first

    def sections(self) -> list[PageSection | None]:
        view = self.view
        of_scores = [
            self._leaderboard(),
            self._differences(),
            section("All metrics", *estimate_tables.metrics_tables(view, view.rows("metrics"))),
        ]
        if not view.facts:
            return of_scores
        studies = StudySections(view, self.adjust, self._plot)
        return [
            of_scores[0],
            cost_section(view, self._plot),
            *of_scores[1:],
            studies.external(),
            studies.subgroups(),
            self._curves(),
            self._residuals(),
            studies.prediction_intervals(),
            self._errors_by_class(),
            studies.importance(),
            studies.coefficients(),
            self._learning_curves(),
            section(
                "Choices inside the splits",
                row(*model_tables.choice_tables(view)),
                aside="Each split chooses anew from its own training rows. "
                "A choice that changes from split to split is not one to interpret.",
            ),
            self._final_models(),
            self._data(),
            section("Timings", row(model_tables.timings_table(view)), is_folded=True),
        ]

    def _plot(self, name: str, title: str, caption: str) -> Plot | None:
        path = plot_path(self.view.name, name)
        if not (self.out / path).exists():
            return None
        self.plots.append(Plot(title, caption, path, (self.out / path).read_text("utf-8")))
        return self.plots[-1]

    def leaderboard_plot(self) -> Plot | None:
        yardstick = self.view.yardstick
        return self._plot(
            "leaderboard",
            f"Estimates against {short_name(yardstick)}" if yardstick else "Estimates",
            f"Lines are {self.view.level} intervals. Two models may differ even where their lines "
            "overlap, because they are tested on the same rows: see the differences."
            + self._off_scale(),
        )

    def _leaderboard(self) -> PageSection | None:
        metric = self.view.primary
        aside = f"The primary metric is {metric.title}" + f": {metric.description}" * bool(
            metric.description
        )
        table = estimate_tables.leaderboard_table(self.view)
        return section("Leaderboard", row(table, self.leaderboard_plot()), aside=f"{aside}.")

    def _differences(self) -> PageSection | None:
        view, shown = self.view, self.view.shown_pairs
        plot = self._plot(
            "differences",
            f"Leads with their {view.level} intervals",
            "A filled dot marks a significant lead. An open dot's line may miss zero, because "
            "the intervals are not adjusted for the number of pairs.",
        )
        aside = (
            f"The best model against each other one. All {len(view.pairs)} pairs are in "
            "tables/comparisons.csv."
        )
        table = estimate_tables.comparisons_table(
            view, shown, len(view.pairs), self.adjust, view.lead_style
        )
        more = estimate_tables.probabilities_table(view, shown, self.adjust)
        scores = self._plot(
            "scores",
            "Scores of the single splits",
            "Dots are splits, and the box holds their middle half, with the median. Small test "
            "sets scatter widely, so this is not the uncertainty of the estimate.",
        )
        aside = aside * (len(shown) < len(view.pairs)) + self._off_scale()
        folded = section("More on each pair", more, is_folded=True)
        return section("Differences", row(plot, scores), table, folded, aside=aside.strip())

    def _curves(self) -> PageSection | None:
        positive = self.view.facts["positive"]
        plots = row(
            self._plot(
                "roc",
                "ROC curves",
                "Nearer the top left is better. The diagonal is random guessing.",
            ),
            self._plot(
                "precision_recall",
                "Precision against recall",
                "Higher is better. The level line is random guessing.",
            ),
        )
        of_probabilities = row(
            self._plot(
                "calibration",
                "Calibration" + " of the likeliest class" * (positive is None),
                "On the diagonal, the probabilities match what was observed. Below it they are "
                "too high. Each mark is a bin of predictions. " + self._bands(),
            ),
            self._plot(
                "decision_curve",
                "Decision curve",
                "The net benefit of treating a row as positive when its probability reaches the "
                "threshold: true positives per row, less false positives weighted by the "
                "threshold's odds. A model helps where it lies above both simple rules.",
            ),
        )
        whose = (
            "ROC and precision are means over each class against the rest"
            if positive is None
            else f"The positive class is “{positive}”"
        )
        aside = (
            f"{whose}. The held-out predictions are pooled, so an area may differ a little from "
            f"the tables.{self._featured()} A model without probabilities may have no curve. "
            "Except in the calibration plot, the marks on a curve only tell the models apart."
        ) + self._if_weighted(" Rows count by their weights.")
        return section("Ranking and calibration", plots, of_probabilities, aside=aside)

    def _residuals(self) -> PageSection | None:
        plots = row(
            self._plot(
                "predicted",
                "Predicted against actual",
                "A perfect model has every dot on the diagonal.",
            ),
            self._plot(
                "residuals",
                "Residuals",
                "An even band around zero is good. A bend means a missed pattern, and a funnel "
                "that the errors grow with the value.",
            ),
        )
        repeat = " of the first repeat" * (self.view.facts["repeats"] > 1)
        sample = f", at most {MOST_DOTS} drawn at random" * (self.view.facts["rows"] > MOST_DOTS)
        aside = f"Each dot is a held-out row{repeat}{sample}.{self._featured()}"
        aside += self._if_weighted(" A dot's area follows the row's weight.")
        return section("Predictions", plots, aside=aside)

    def _errors_by_class(self) -> PageSection | None:
        view = self.view
        cells, classes = (grouped(view.rows(name), "model") for name in ("confusion", "per_class"))
        models = [model for model in view.contenders or view.order if model in classes]
        shown = [
            PageSection(
                m,
                [
                    model_tables.confusion_table(cells[m], classes[m]),
                    model_tables.per_class_table(classes[m]),
                ],
            )
            for m in models[: self.most_models]
        ]
        repeats = view.facts["repeats"]
        aside = "Test rows by their actual and predicted class"
        aside += f", as means over the {repeats} repeats." if repeats > 1 else "."
        aside += self._if_weighted(" Rows count by their weights.")
        if len(models) > len(shown):
            aside += " The other models are in tables/confusion.csv and tables/per_class.csv."
        others = section("The other models", row(*shown[MOST_FEATURED:]), is_folded=True)
        return section("Errors by class", row(*shown[:MOST_FEATURED]), others, aside=aside)

    def _learning_curves(self) -> PageSection | None:
        values = (point["estimate"] for point in self.view.rows("learning_curves"))
        has_omissions = not all(map(self.view.fits_scale, values))
        learning = self._plot(
            "learning_curves",
            "Estimates by the number of training rows",
            "A curve that still improves at its right end would gain from more rows. Upright "
            f"lines are {self.view.level} intervals, cut at the edge.{self._featured()}"
            + " Points far behind the baseline, or without a value, are left out."
            * has_omissions,
        )
        return section("Learning curves", learning)

    def _final_models(self) -> PageSection | None:
        finals = [r for r in self.view.rows("final_models") if r["path"] or r["description"]]
        blocks: list[Block] = []
        for place, final in enumerate(
            sorted(finals, key=lambda r: self.view.order.index(r["model"]))
        ):
            saved = f" and saved as {final['path']}" if final["path"] else ""
            tested = fixed_test_set(self.view.facts)
            rows = "all rows" + f", including those of {tested}," * bool(tested)
            blocks.append(Text(f"{final['model']} was fitted on {rows}{saved}".rstrip(",") + "."))
            if final["description"] and place < self.most_models:
                lines = final["description"].splitlines()
                if (more := len(lines) - _MOST_LINES) > 0:
                    lines[_MOST_LINES:] = [
                        f"… {counted(more, 'more line')} in tables/final_models.csv"
                    ]
                blocks.append(Text("\n".join(lines), "code"))
        return section("Final models" if len(finals) > 1 else "Final model", *blocks)

    def _data(self) -> PageSection | None:
        checks = self.view.rows("checks")
        texts = [row["message"] for row in checks if row["level"] == "guess"]
        accepted = [("", row["message"]) for row in checks if row["level"] == "accepted"]
        items = [("", text) for text in texts[:_MOST_GUESSES]]
        if len(texts) > len(items):
            items.append(("", f"And {len(texts) - len(items):,} more, in tables/checks.csv."))
        return section(
            "The data",
            row(estimate_tables.sizes_table(self.view)),
            section("How it was read", Items(items) if items else None),
            section("Accepted warnings", Items(accepted) if accepted else None),
        )

    def _bands(self) -> str:
        whose = f", for the best {MOST_BANDS} models" * (len(self.view.contenders) > MOST_BANDS)
        caveat = " They treat rows as independent, so groups make them too narrow."
        text = f"Bands join the bins' {self.view.level} intervals{whose}."
        return text + caveat * bool(self.view.facts["groups"])

    def _if_weighted(self, text: str) -> str:
        return text * bool(self.view.facts.get("weight"))

    def _off_scale(self) -> str:
        models = self.view.off_scale
        return f" Too far behind to plot: {listed(models)}." if models else ""

    def _featured(self) -> str:
        return f" The best {MOST_FEATURED} models are shown." * (
            len(self.view.contenders) > MOST_FEATURED
        )
