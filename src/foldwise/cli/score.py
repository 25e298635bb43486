"""`foldwise score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from foldwise.cli.options import ReadPairs, read_options, split_commas, writing
from foldwise.cli.predict import ModelPath, Refit, Trust, is_like, warnings_shown
from foldwise.errors import InputError
from foldwise.wording import PERCENT, percent, printable, style_for, style_of_estimates

if TYPE_CHECKING:
    import pandas as pd

_MOST_MOVED = 20


def score(
    model: ModelPath,
    data: Annotated[Path, Argument(help="New data that holds the target column.")],
    out: Annotated[Path | None, Option(help="A folder to write the table to.")] = None,
    refit: Refit = False,
    trust: Trust = None,
    read: ReadPairs = None,
) -> None:
    """Test a saved model on new labelled data."""
    from foldwise.finalize.model import load_model

    with warnings_shown():
        final = load_model(model, trusted=split_commas(trust) or (), refit=refit)
        scores = final.score(data, read=read_options(read))
    card = final.card
    print(printable(f"{card.model} on {scores['rows'].max():,} rows of {data.name}\n"))
    _show(scores, card.confidence)
    if coverage := scores.attrs.get("prediction_interval"):
        _show_coverage(coverage)
    _show_moved(scores.attrs["shift"])
    if out is not None:
        print(printable(f"\nTable:   {_write(scores, out)}"))


def _show(scores: "pd.DataFrame", confidence: float) -> None:
    from foldwise.compare.records import records
    from foldwise.report.terminal import aligned

    rows = records(scores)
    lines = [["metric", "estimate", f"{percent(confidence)} interval", "development", "drop"]]
    for row in rows:
        style = style_of_estimates(row["metric"] in scores.attrs["shares"], [row])
        estimate, before = (style.value(row[key]) or "-" for key in ("estimate", "development"))
        drop = style.number(row["drop"])
        drop = drop + " points" * style.is_percent if drop else "-"
        lines.append([printable(row["metric"]), estimate, style.interval(row), before, drop])
    print(*aligned(lines), sep="\n")
    print("\ndevelopment: the estimate from the run that made the model.")
    print("drop: how much worse the model does on this data.")
    for note in dict.fromkeys(row["note"] for row in rows if row["note"]):
        metrics = ", ".join(row["metric"] for row in rows if row["note"] == note)
        print(printable(f"{metrics}: {note}"))


def _show_coverage(coverage: dict[str, Any]) -> None:
    width = style_for([coverage["mean_width"]]).value(coverage["mean_width"])
    print(
        f"\nThe {percent(coverage['level'])} prediction intervals hold the actual value in "
        f"{PERCENT.value(coverage['coverage'])} of the rows.",
        coverage["note"] or f"Their mean width is {width}.",
    )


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
    from foldwise.store.tables import write_csv, write_parquet

    writers = {out / "score.csv": write_csv, out / "score.parquet": write_parquet}
    for path in writers:
        if path.exists() and not is_like(path, scores):
            raise InputError(f"{path} exists and holds something else. Choose another --out.")
    with writing(out):
        for path, write in writers.items():
            write(path, scores)
    return out / "score.csv"
