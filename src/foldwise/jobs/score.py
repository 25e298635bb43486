"""Gather one model's stored predictions, stage them for the user and summarise them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from foldwise.config.designs import MAIN
from foldwise.domain import Predictions
from foldwise.files import atomic, write_text
from foldwise.jobs.context import causes_of, fits_folder, stored_data, told
from foldwise.jobs.evaluation import evaluation_of
from foldwise.jobs.handover import ModelResults
from foldwise.plan.job import Job
from foldwise.plan.outcomes import Checked, Fitted, Scored
from foldwise.score import summarise
from foldwise.store.batches import batches_of, stored_batches
from foldwise.store.data import TABLE_FILE, StoredData
from foldwise.store.folder import model_path
from foldwise.store.parts import FittedBatch, join, read_batches
from foldwise.store.predictions import prediction_columns, with_id
from foldwise.wording import percent

_MOST_WARNINGS = 3


def score_model(job: Job) -> None:
    data = stored_data(job)
    outcome = Scored(job.model, causes_of(job, job.model, data), "failed")
    skipped = told(job, Checked)[0].skipped[job.dataset]
    if job.model in skipped:
        reason = skipped[job.model]
        outcome = replace(outcome, status="skipped" if reason else "unused", message=reason)
    elif failures := [fit for fit in told(job, Fitted) if fit.failure]:
        outcome = replace(outcome, message=failures[0].failure, log=_stage_log(job, failures[0]))
    else:
        outcome = _scored(job, data, outcome)
    outcome.write(job.output)


def _stage_log(job: Job, fit: Fitted) -> str:
    source = job.out / str(fit.log)
    output = source.read_text(errors="replace") if source.exists() else ""
    log = model_path(job.run.stage, "logs", job.dataset, job.model, ".log")
    write_text(log, f"{output}\n{fit.failure}\n")
    return log.relative_to(job.run.stage).as_posix()


def _scored(job: Job, data: StoredData, outcome: Scored) -> Scored:
    evaluation = evaluation_of(job, job.dataset, data)
    stored = stored_batches(fits_folder(job, job.model, data)).files
    failed = {
        design: f"The fit failed: {error}"
        for fit in told(job, Fitted)
        for design, error in fit.failed_designs.items()
    }
    designs = [design for design in evaluation.designs if design.name not in failed]
    needed = batches_of(designs)
    if not stored.keys() >= set(needed):
        message = "Its data, code or stored fits changed during the run. Run the command again."
        return replace(outcome, message=message)
    batches = read_batches({batch: stored[batch] for batch in needed})
    predictions = {
        design.name: join([s for b in batches if b.batch.design == design.name for s in b.splits])
        for design in designs
    }
    for fitted in batches:
        fitted.splits.clear()
    main = [fitted for fitted in batches if fitted.batch.design == MAIN]
    _stage_predictions(job, data, predictions[MAIN])
    summary = summarise(evaluation, job.model, predictions, failed)
    ModelResults(summary, _choices(main)).leave_beside(job.output)
    messages = [
        f"No learning curve at {percent(design.fraction)} of the rows. {failed[design.name]}"
        for design in evaluation.designs
        if design.name in failed
    ]
    return replace(
        outcome,
        status="ok",
        message="; ".join(filter(None, [_warnings(main), *messages])) or None,
        fit_seconds=sum(fitted.fit_seconds for fitted in main),
        predict_seconds=sum(fitted.predict_seconds for fitted in main),
    )


def _stage_predictions(job: Job, data: StoredData, found: Predictions) -> None:
    columns = {name: getattr(found, name).astype(np.int64) for name in ("repeat", "fold", "row")}
    columns |= prediction_columns(
        data.rows.classes, found.predicted, found.scores, found.score_kind, data.rows.y[found.row]
    )
    columns |= found.columns
    for name in data.record["carried"]:
        cells = pq.ParquetFile(data.path / TABLE_FILE).read([name]).column(0)
        columns = with_id(columns, name, cells.take(found.row))
    path = model_path(job.run.stage, "predictions", job.dataset, job.model, ".parquet")
    with atomic(path) as scratch:
        pq.write_table(pa.table(columns), scratch)


def _choices(batches: Sequence[FittedBatch]) -> list[tuple[Any, ...]]:
    rows = [(fitted.batch.repeat, *choice) for fitted in batches for choice in fitted.choices]
    return sorted(rows, key=lambda row: row[:2])


def _warnings(batches: Sequence[FittedBatch]) -> str | None:
    texts = sorted({text for fitted in batches for text in fitted.warnings})
    more = [f"and {len(texts) - _MOST_WARNINGS} more"] if len(texts) > _MOST_WARNINGS else []
    return "; ".join(texts[:_MOST_WARNINGS] + more) or None
