"""`foldwise score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from foldwise.cli.options import ReadPairs, read_options
from foldwise.cli.predict import ModelPath, Refit, Trust, is_like, warnings_shown
from foldwise.cli.text import split_commas
from foldwise.errors import InputError
from foldwise.wording import percent, printable, style_of_estimates

if TYPE_CHECKING:
    import pandas as pd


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
    _show(scores, {row["metric"]: row["estimate"] for row in card.estimates}, card.confidence)
    if out is not None:
        print(printable(f"\nTable:   {_write(scores, out)}"))


def _show(scores: "pd.DataFrame", expected: dict[str, float | None], confidence: float) -> None:
    from foldwise.score.names import find_metric

    rows = scores.astype(object).where(scores.notna(), None).to_dict("records")
    lines = [["metric", "estimate", f"{percent(confidence)} interval", "expected"]]
    for row in rows:
        known = find_metric(row["metric"])
        style = style_of_estimates(bool(known and known.is_share), [row])
        values = row["estimate"], expected.get(row["metric"])
        found, before = (style.value(value) or "-" for value in values)
        lines.append([printable(row["metric"]), found, style.interval(row), before])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for name, *cells in lines:
        print("", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    print("\nexpected: the estimate from the run that made the model.")
    for note in dict.fromkeys(row["note"] for row in rows if row["note"]):
        metrics = ", ".join(row["metric"] for row in rows if row["note"] == note)
        print(printable(f"{metrics}: {note}"))


def _write(scores: "pd.DataFrame", out: Path) -> Path:
    from foldwise.store.tables import write_csv, write_parquet

    writers = {out / "score.csv": write_csv, out / "score.parquet": write_parquet}
    for path in writers:
        if path.exists() and not is_like(path, scores):
            raise InputError(f"{path} exists and holds something else. Choose another --out.")
    try:
        for path, write in writers.items():
            write(path, scores)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from error
    return out / "score.csv"
