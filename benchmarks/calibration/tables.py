"""The study's figures as the Markdown tables of docs/calibration.md."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from calibration.judge import BLEND, BY_FOLD

_TESTS = ("corrected_t", "conservative_z", BLEND, "five_by_two", "repeated_t", "holdout", "loo")
_INTERVALS = ("corrected_t", "conservative_z", BLEND, "holdout", "loo")


def markdown(figures: pd.DataFrame) -> str:
    pooled = figures[figures["metric"].isin(figures.loc[figures["method"] == BY_FOLD, "metric"])]
    tables = {
        "False winners / power, in percent": _table(
            figures, _TESTS, lambda r: f"{100 * r.false_winners:.1f} / {100 * r.power:.0f}"
        ),
        "Coverage in percent (mean width)": _table(
            figures, _INTERVALS, lambda r: f"{100 * r.coverage:.1f} ({r.width:.2f})"
        ),
        "Pseudo-values against fold scores: false winners / coverage, in percent (bias)": _table(
            pooled,
            ("corrected_t", BY_FOLD),
            lambda r: (
                f"{100 * r.false_winners:.1f} / {100 * r.coverage:.1f} "
                f"({r.estimate - r.truth:+.3f})"
            ),
        ),
    }
    return "\n\n".join(f"### {title}\n\n{table}" for title, table in tables.items())


def _table(figures: pd.DataFrame, methods: Sequence[str], cell: Callable[[Any], str]) -> str:
    lines = [["Scenario", "Metric", *methods], ["---"] * (2 + len(methods))]
    for keys, rows in figures.groupby(["scenario", "metric"], sort=False):
        cells = {row.method: cell(row) for row in rows.itertuples()}
        lines.append([*map(str, keys), *(cells.get(method, "") for method in methods)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
