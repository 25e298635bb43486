"""One dataset's estimates and comparisons, as tables to read."""

import re
from collections.abc import Sequence

from foldwise.config.run import BASELINE
from foldwise.report.formatting import (
    ADJUSTMENTS,
    DASH,
    TESTS,
    digits_for,
    figure,
    interval,
    p_value,
    probability,
)
from foldwise.report.table import Cell, Table
from foldwise.report.view import DatasetView, Record, grouped

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_MOST_MODELS_ACROSS = 6


def model_cell(model: str, strong: bool = False) -> Cell:
    return Cell(model, strong=strong, is_model=True)


def leaderboard_table(view: DatasetView) -> Table | None:
    rows = view.rows("leaderboard")
    if not rows:
        return None
    has_baseline = BASELINE in view.order and len(rows) > 1
    header = ["Model", view.primary.title, f"{view.level} interval"]
    caption = "In bold: the best model and those that cannot be told from it." * (len(rows) > 1)
    table = Table(
        f"Estimates of {view.primary.titled}",
        caption,
        header + ["Beats baseline"] * has_baseline,
    )
    notes = {r["model"]: r["note"] for r in view.rows("metrics") if r["metric"] == view.metric}
    own_notes = _hoist_notes(table, [notes.get(row["model"]) for row in rows])
    digits = digits_for(row["estimate"] for row in rows)
    worse = {row["model_b"] for row in view.pairs if row["winner"] == row["model_a"] == BASELINE}
    for row, note in zip(rows, own_notes, strict=True):
        is_best = bool(row["among_best"]) and len(rows) > 1
        beats = (
            "worse" if row["model"] in worse else "yes" if row["beats_baseline"] else "undecided"
        )
        cells: list[Cell | str] = [
            model_cell(row["model"], is_best),
            Cell(figure(row["estimate"], digits), strong=is_best),
            Cell(interval(row["lower"], row["upper"], digits) or DASH, note=table.note(note)),
        ]
        table.rows.append(cells + ["" if row["model"] == BASELINE else beats] * has_baseline)
    return table


def metrics_tables(view: DatasetView) -> list[Table]:
    """A row per metric, and as many models side by side as a page holds."""
    by_metric = grouped(view.rows("metrics"), "metric")
    n_tables = -(-len(view.order) // _MOST_MODELS_ACROSS)
    tables = []
    for part in range(n_tables):
        start, end = (-(-len(view.order) * edge // n_tables) for edge in (part, part + 1))
        models = view.order[start:end]
        table = Table(
            f"Estimates with their {view.level} intervals"
            + f" ({part + 1} of {n_tables})" * (n_tables > 1),
            "An arrow marks where lower is better." * any(m.is_loss for m in view.metrics.values()),
            ["Metric", *map(model_cell, models)],
        )
        found = {(r["metric"], r["model"]): r for r in view.rows("metrics") if r["model"] in models}
        notes = dict(
            zip(found, _hoist_notes(table, [r["note"] for r in found.values()]), strict=True)
        )
        for metric, rows in by_metric.items():
            digits = digits_for(row["estimate"] for row in rows)
            cells = [
                _estimate_cell(found[metric, m], "estimate", digits, table.note(notes[metric, m]))
                for m in models
            ]
            shown = view.metrics[metric]
            table.rows.append([shown.title + "\u00a0↓" * shown.is_loss, *cells])
        tables.append(table)
    return tables


def comparisons_table(view: DatasetView, pairs: Sequence[Record], adjust: str) -> Table | None:
    if not pairs:
        return None
    is_adjusted = adjust != "none" and len(view.pairs) > 1
    has_classroom = pairs[0]["test"] != "repeated_t" and _any(pairs, "p_repeated_t")
    p_columns = {"p_adjusted": "Adjusted p"} if is_adjusted else {}
    p_columns |= {"p_value": "p"} | ({"p_repeated_t": "Classroom p"} if has_classroom else {})
    chances = {"p_a_better": "A better", "p_equivalent": "Alike", "p_b_better": "B better"}
    if not _any(pairs, "p_a_better"):
        chances = {}
    elif not pairs[0]["rope"]:
        del chances["p_equivalent"]
    table = Table(
        f"Differences in {view.primary.titled}",
        _comparisons_caption(view, pairs, adjust if is_adjusted else None, has_classroom),
        [
            "A",
            "B",
            "Finding",
            Cell("A − B", f"{view.level} interval"),
            *p_columns.values(),
            *(Cell(name, "chance") for name in chances.values()),
        ],
        text_columns=3,
    )
    digits = digits_for(row["estimate"] for row in view.rows("leaderboard"))
    bounds = [abs(row[end] or 0) for row in pairs for end in ("difference", "lower", "upper")]
    if 0 < max(bounds) < 0.005:
        digits = digits_for([max(bounds)])
    for row, note in zip(pairs, _hoist_notes(table, [r["note"] for r in pairs]), strict=True):
        table.rows.append(
            [
                *(model_cell(row[side]) for side in ("model_a", "model_b")),
                finding_cell(row, view.confidence),
                _estimate_cell(row, "difference", digits, table.note(note)),
                *(p_value(row[column]) for column in p_columns),
                *(probability(row[column]) for column in chances),
            ]
        )
    return table


def _comparisons_caption(
    view: DatasetView, pairs: Sequence[Record], adjust: str | None, has_classroom: bool
) -> str:
    text = f"p comes from {TESTS.get(pairs[0]['test'], pairs[0]['test'])}."
    if adjust:
        text += (
            f" The finding follows the adjusted p ({ADJUSTMENTS[adjust]} over {len(view.pairs)}"
            " pairs); the intervals are not adjusted."
        )
    if has_classroom:
        text += (
            " The classroom p, of a paired t test on the repeats' means, takes repeats for new"
            " data, and often names a false winner."
        )
    if _any(pairs, "p_a_better"):
        text += " The chances are Bayesian"
        rope = pairs[0]["rope"]
        text += f"; alike means a difference below {rope:.3g}." if rope else "."
    return text


def finding_cell(row: Record, confidence: float) -> Cell:
    if row["winner"]:
        return Cell(f"{'A' if row['winner'] == row['model_a'] else 'B'}\u00a0ahead", strong=True)
    if row["p_value"] is None:
        return Cell("untested")
    return Cell("equivalent" if (row.get("p_equivalent") or 0) >= confidence else "undecided")


def _estimate_cell(row: Record, centre: str, digits: str, note: str | None) -> Cell:
    return Cell(
        figure(row[centre], digits), interval(row["lower"], row["upper"], digits), note=note
    )


def _any(rows: Sequence[Record], column: str) -> bool:
    return any(row[column] is not None for row in rows)


def _hoist_notes(table: Table, notes: Sequence[str | None]) -> list[str]:
    """Move the sentences that all notes have into the caption, and return what is left of each."""
    sentences = [_SENTENCE_END.split(note) if note else [] for note in notes]
    common = [one for one in sentences[0] if all(one in others for others in sentences)]
    table.caption = " ".join([table.caption, *common]).strip()
    return [" ".join(one for one in own if one not in common) for own in sentences]
