"""`foldwise score`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from foldwise.cli.options import ReadPairs, read_options, split_commas, writing
from foldwise.cli.predict import ModelPath, Refit, Trust, is_like, warnings_shown
from foldwise.errors import InputError
from foldwise.wording import (
    coverage_text,
    percent,
    printable,
    style_of_estimates,
)

if TYPE_CHECKING:
    import pandas as pd

_MOST_MOVED = 20
_REPORT_MARK = b": foldwise report</title>"


def score(
    model: ModelPath,
    data: Annotated[Path, Argument(help="New data that holds the target column.")],
    out: Annotated[Path | None, Option(help="A folder for the table and a report.")] = None,
    refit: Refit = False,
    trust: Trust = None,
    read: ReadPairs = None,
    max_drop: Annotated[
        float | None,
        Option(help="Exit status 3 unless the primary metric's drop is shown to be at most this."),
    ] = None,
) -> None:
    """Test whether a saved model holds up on new labelled data."""
    from foldwise.finalize.model import load_model
    from foldwise.workflow.exit_status import EXIT_NOT_MET

    with warnings_shown() as caught:
        final = load_model(model, trusted=split_commas(trust) or (), refit=refit)
        scores = final.score(data, read=read_options(read), max_drop=max_drop)
    card, verdict = final.card, scores.attrs["verdict"]
    print(printable("\n".join(verdict["sentences"])))
    print(printable(f"\n{card.model} on {scores['rows'].max():,} rows of {data.name}\n"))
    _show(scores, card.confidence)
    if coverage := scores.attrs.get("prediction_interval"):
        print(f"\n{coverage_text(coverage)}")
    _show_moved(scores.attrs["shift"])
    if out is not None:
        from foldwise.report.score_page import score_page

        print(printable(f"\nTable:   {_write(scores, out)}"))
        warned = list(dict.fromkeys(str(warning.message) for warning in caught))
        page = score_page(card.model, data.name, scores, card.estimates, card.confidence, warned)
        _write_report(page, out / "score.html")
    if verdict["passed"] is False:
        raise Exit(EXIT_NOT_MET)


def _show(scores: "pd.DataFrame", confidence: float) -> None:
    from foldwise.compare.records import records
    from foldwise.compare.verdict.drop import drop_as_estimate
    from foldwise.report.terminal import aligned

    rows = records(scores)
    interval = f"{percent(confidence)} interval"
    lines = [["metric", "estimate", interval, "development", "drop", interval]]
    for row in rows:
        style = style_of_estimates(row["metric"] in scores.attrs["shares"], [row])
        estimate, before = (style.value(row[key]) or "-" for key in ("estimate", "development"))
        drop = style.number(row["drop"])
        drop = drop + " points" * style.is_percent if drop else "-"
        lines.append(
            [
                printable(row["metric"]),
                estimate,
                style.interval(row),
                before,
                drop,
                style.interval(drop_as_estimate(row)),
            ]
        )
    print(*aligned(lines), sep="\n")
    print("\ndevelopment: the estimate from the run that made the model.")
    print("drop: how much worse the model does on this data.")
    for note in dict.fromkeys(row["note"] for row in rows if row["note"]):
        metrics = ", ".join(row["metric"] for row in rows if row["note"] == note)
        print(printable(f"{metrics}: {note}"))


def _show_moved(shifts: list[dict[str, Any]] | None) -> None:
    if shifts is None:
        print(
            "\nThe model's training_data.npz is missing or from another run, so this data was not "
            "checked for columns that moved, or for training rows."
        )
    elif moved := [shift for shift in shifts if shift["moved"]]:
        print("\nColumns whose distribution moved:")
        for one in moved[:_MOST_MOVED]:
            change = f"from {one['development']} to {one['external']}"
            print(printable(f"  {one['column']}: {change} (distance {one['distance']:.2f})"))
        if len(moved) > _MOST_MOVED:
            print(f"  and {len(moved) - _MOST_MOVED:,} more")
    elif shifts:
        print("\nNo column's distribution moved clearly.")


def _write(scores: "pd.DataFrame", out: Path) -> Path:
    from foldwise.finalize.scoring import EARLIER_COLUMNS
    from foldwise.store.tables import write_csv, write_parquet

    writers = {out / "score.csv": write_csv, out / "score.parquet": write_parquet}
    for path in writers:
        if path.exists() and not (
            is_like(path, scores) or is_like(path, scores[[*EARLIER_COLUMNS]])
        ):
            raise InputError(f"{path} exists and holds something else. Choose another --out.")
    with writing(out):
        for path, write in writers.items():
            write(path, scores)
    return out / "score.csv"


def _write_report(page: str, path: Path) -> None:
    """Someone else's file of that name stays, and the command goes on."""
    from foldwise.files import write_text

    if path.exists() and not (path.is_file() and _REPORT_MARK in path.read_bytes()):
        message = f"Warning: {path} exists and holds something else, so no report is written."
        print(printable(message), file=sys.stderr)
        return
    with writing(path):
        write_text(path, page)
    print(printable(f"Report:  {path}"))
