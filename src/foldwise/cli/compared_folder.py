"""The folder that `foldwise compare --out` writes: tables, plots and the report."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise import report
from foldwise.errors import InputError
from foldwise.files import write_json
from foldwise.imported.predictions import ImportedPredictions
from foldwise.store.folder import FORMAT_VERSION, Folder, model_path, table_path
from foldwise.store.lock import locked
from foldwise.store.predictions import prediction_columns
from foldwise.store.publish import RUN_FILE, owned_files, publish, seal_stage
from foldwise.store.tables import write_parquet, write_tables
from foldwise.tables import build_table


def datasets_table(
    imported: Mapping[str, ImportedPredictions], target: str, metrics: pd.DataFrame
) -> pd.DataFrame:
    primary = metrics.groupby("dataset")["metric"].first()
    common = {"target": target, "features": 0, "incomplete_rows": 0, "incomplete_features": 0}
    rows = [
        common | _facts(own) | {"dataset": n, "metric": primary[n]} for n, own in imported.items()
    ]
    return build_table("datasets", rows)


def _facts(imported: ImportedPredictions) -> dict[str, Any]:
    rows, first = imported.rows, imported.partitions[0]
    facts: dict[str, Any] = {"task": rows.task, "classes": rows.n_classes or None}
    facts |= {"rows": len(rows.y), "tested_rows": len(rows.y)}
    facts |= {
        "scheme": imported.scheme,
        "folds": first.n_folds,
        "repeats": len(imported.partitions),
    }
    facts |= {"weight": None if rows.weights is None else "weights"}
    if rows.classes and rows.positive is not None:
        events = int((rows.y == rows.positive).sum())
        facts |= {"positive": rows.classes[rows.positive], "events": events}
        facts |= {"tested_events": events}
    return facts


def failures_table(failed: Mapping[str, str], dataset: str) -> pd.DataFrame:
    common = {"dataset": dataset, "status": "failed"}
    return build_table(
        "models", [common | {"model": m, "message": why} for m, why in failed.items()]
    )


def write_compared(
    out: Path,
    tables: Mapping[str, pd.DataFrame],
    about: Mapping[str, Any] | None = None,
    imported: Mapping[str, ImportedPredictions] | None = None,
) -> None:
    """Write the results folder. `about` says, in `run.json`, what was compared and how."""
    folder = Folder(out.absolute())
    has_data = any(name.startswith("data/") for name in owned_files(folder))
    if has_data and "compared" not in json.loads((out / RUN_FILE).read_bytes()):
        raise InputError(f"{out} holds the results of `foldwise run`. Choose another --out.")
    run = {"format_version": FORMAT_VERSION, "compared": dict(about or {})}
    with locked(folder), tempfile.TemporaryDirectory(dir=folder.work) as scratch:
        stage = Path(scratch)
        write_tables(stage, tables)
        write_json(stage / RUN_FILE, run, indent=2)
        for name, predictions in (imported or {}).items():
            _write_predictions(stage, name, predictions)
        datasets = tables["leaderboard"]["dataset"].unique() if "leaderboard" in tables else ()
        for dataset in datasets:
            own = {n: t[t["dataset"] == dataset] for n, t in tables.items() if "dataset" in t}
            report.draw_plots(stage, dataset, own, 0, 1, list(tables["metrics"]["model"].unique()))
        report.write_report(tables, run, stage)
        publish(folder, stage, seal_stage(stage))


def _write_predictions(stage: Path, dataset: str, imported: ImportedPredictions) -> None:
    rows = imported.rows
    if rows.weights is not None:  # the plots look for them where a run keeps its data
        write_parquet(table_path(stage, "data", dataset), pd.DataFrame({"weights": rows.weights}))
    for model, own in imported.by_model.items():
        columns = {name: getattr(own, name).astype(np.int64) for name in ("repeat", "fold", "row")}
        columns |= prediction_columns(
            rows.classes, own.predicted, own.scores, own.score_kind, rows.y[own.row]
        )
        path = model_path(stage, "predictions", dataset, model, ".parquet")
        write_parquet(path, pa.table(columns).to_pandas())
