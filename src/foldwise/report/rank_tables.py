"""The models' ranks across datasets, as tables to read."""

from collections import Counter
from dataclasses import dataclass

from foldwise.compare.verdict_text import p_text
from foldwise.config.run import BASELINE
from foldwise.report.estimate_tables import finding_cell, model_cell
from foldwise.report.formatting import ADJUSTMENTS, figure, p_value
from foldwise.report.table import Cell, Table
from foldwise.report.view import MOST_PAIRS, Record, RunView, grouped, records


@dataclass(frozen=True)
class Ranking:
    """The ranks on the primary metric among the datasets of one task."""

    tests: Record
    ranks: dict[str, float]  # best first
    pairs: list[Record]
    title: str  # of the metric

    @property
    def scope(self) -> str:
        datasets = " ".join(filter(None, [self.tests["task"], "datasets"]))
        return f"{self.title} across {self.tests['n_datasets']} {datasets}"


def rankings(run: RunView) -> list[Ranking]:
    found = []
    datasets = records(run.tables.get("datasets"))  # none, for results made elsewhere
    for task, of_task in grouped(records(run.tables.get("rank_tests")), "task").items():
        votes = Counter(row["metric"] for row in datasets if row["task"] == task)
        metric = max(sorted(votes), key=votes.__getitem__, default=of_task[0]["metric"])
        ranks, pairs = (
            [row for row in records(table[table["metric"] == metric]) if row["task"] == task]
            for table in (run.tables["ranks"], run.tables["rank_pairs"])
        )
        ranks.sort(key=lambda row: (row["mean_rank"], row["model"] == BASELINE, row["model"]))
        if ranks:
            tests = next(row for row in of_task if row["metric"] == metric)
            by_model = {row["model"]: row["mean_rank"] for row in ranks}
            found.append(Ranking(tests, by_model, pairs, run.shown(metric).title))
    return found


def ranks_table(ranking: Ranking) -> Table:
    tests, sentences = ranking.tests, ["Rank 1 is the best."]
    for name, statistic, p in (
        ("Friedman's chi-squared", tests["friedman_chi2"], tests["friedman_p"]),
        ("Iman and Davenport's F", tests["iman_davenport_f"], tests["iman_davenport_p"]),
    ):
        if statistic is not None:
            sentences.append(f"{name} is {statistic:.2f} ({p_text(p, 1 - tests['confidence'])}).")
    sentences += filter(
        None, [tests["note"], tests["left_out"] and f"Left out: {tests['left_out']}."]
    )
    table = Table(f"Ranks by {ranking.scope}", " ".join(sentences), ["Model", "Mean rank"])
    table.rows = [[model_cell(model), figure(rank, ".2f")] for model, rank in ranking.ranks.items()]
    return table


def rank_pairs_table(ranking: Ranking, adjust: str, *, whole: bool) -> Table:
    place = {model: i for i, model in enumerate(ranking.ranks)}
    pairs = [
        row if place[row["model_a"]] < place[row["model_b"]] else _turned(row)
        for row in ranking.pairs
    ]
    pairs.sort(key=lambda row: (place[row["model_a"]], place[row["model_b"]]))
    caption = (
        "On how many datasets A wins, ties and loses. p comes from Wilcoxon's signed-rank test"
    )
    caption += "." if adjust == "none" else f", adjusted by {ADJUSTMENTS[adjust]}."
    if len(pairs) > MOST_PAIRS and not whole:
        pairs = pairs[: len(place) - 1]
        caption += " The other pairs are in tables/rank_pairs.csv."
    header = ["A", "B", "Finding", "Wins", "Ties", "Losses", "Adjusted " * (adjust != "none") + "p"]
    table = Table(f"Pairs by {ranking.scope}", caption, header, text_columns=3)
    for row in pairs:
        untested = table.note("Too few datasets to test.") if row["p_adjusted"] is None else None
        table.rows.append(
            [
                *(model_cell(row[side]) for side in ("model_a", "model_b")),
                finding_cell(row, ranking.tests["confidence"]),
                *(str(row[column]) for column in ("wins", "ties", "losses")),
                Cell(p_value(row["p_adjusted"]), note=untested),
            ]
        )
    return table


def _turned(row: Record) -> Record:
    swaps = {"model_a": "model_b", "model_b": "model_a", "wins": "losses", "losses": "wins"}
    return row | {column: row[other] for column, other in swaps.items()}
