"""Gather one model's stored predictions, stage them for the user and summarise them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from foldwise.config.designs import CURVE, MAIN
from foldwise.files import write_text
from foldwise.jobs.context import causes_of, fits_folder, stored_data, upstream
from foldwise.jobs.deciding import deciding_costs
from foldwise.jobs.evaluation import evaluation_of
from foldwise.jobs.handover import ModelResults
from foldwise.jobs.studies import ModelFits, external_summaries, study_tables
from foldwise.plan.job import Job
from foldwise.plan.keys import designs_of
from foldwise.plan.outcomes import Checked, Fitted, Scored
from foldwise.score import Evaluation, summarise
from foldwise.store.batches import batches_of, stored_batches
from foldwise.store.data import StoredData
from foldwise.store.folder import model_path
from foldwise.store.parts import FittedBatch, join, read_batches
from foldwise.store.predictions import write_predictions
from foldwise.wording import percent

_MOST_WARNINGS = 3
_MADE_ELSEWHERE = "Its predictions were made elsewhere, so it cannot be fitted on other rows."


def score_model(job: Job) -> None:
    data = stored_data(job)
    [checked] = upstream(job, Checked)
    skipped, checks = checked.skipped[job.dataset], checked.checks[job.dataset].get(job.model, [])
    outcome = Scored(job.model, causes_of(job, job.model, data), "failed", checks=checks)
    if job.model in skipped:
        reason = skipped[job.model]
        outcome = replace(outcome, status="skipped" if reason else "unused", message=reason)
    elif failures := [fit for fit in _fit_outcomes(job) if fit.failure]:
        outcome = replace(outcome, message=failures[0].failure, log=_stage_log(job, failures[0]))
    else:
        outcome = _scored(job, data, outcome)
    outcome.write(job.output)


def _fit_outcomes(job: Job) -> list[Fitted]:
    """Snakemake knows only the outcome of a group's job, and not those of its models."""
    return [Fitted.read(path) for path in job.run.fit_outcomes(job.dataset, job.model)]


def _stage_log(job: Job, fit: Fitted) -> str:
    source = job.out / str(fit.log)
    output = source.read_text("utf-8", "replace") if source.exists() else ""
    log = model_path(job.run.stage, "logs", job.dataset, job.model, ".log")
    write_text(log, f"{output}\n{fit.failure}\n")
    return log.relative_to(job.run.stage).as_posix()


def _scored(job: Job, data: StoredData, outcome: Scored) -> Scored:
    evaluation = evaluation_of(job, job.dataset, data)
    file = job.run.config.models[job.model].predictions
    fits = _from_file(job, data, evaluation, Path(file)) if file else _stored(job, data)
    if fits is None:
        message = "Its data, code or stored fits changed during the run. Run the command again."
        return replace(outcome, message=message)

    fits = fits.deciding_by(deciding_costs(job.run.config, job.dataset, job.model, data.rows))
    path = model_path(job.run.stage, "predictions", job.dataset, job.model, ".parquet")
    write_predictions(path, data, fits.predictions[MAIN])
    summary = summarise(evaluation, job.model, fits.predictions, fits.failed)
    ModelResults(
        summary,
        _choices(fits.main),
        study_tables(job, data, evaluation, fits, summary),
        external_summaries(job, data, evaluation, fits),
    ).leave_beside(job.output)
    messages = [
        f"No learning curve at {percent(design.fraction)} of the rows. {fits.failed[design.name]}"
        for design in evaluation.designs
        if design.kind == CURVE and design.name in fits.failed
    ]
    outcome = replace(
        outcome,
        status="ok",
        message="; ".join(filter(None, [_warnings(fits.main), *messages])) or None,
    )
    return (
        outcome
        if file
        else replace(
            outcome,
            fit_seconds=sum(fitted.fit_seconds for fitted in fits.main),
            predict_seconds=sum(fitted.predict_seconds for fitted in fits.main),
            input=", ".join(sorted({form for fitted in fits.main for form in fitted.forms}))
            or None,
        )
    )


def _stored(job: Job, data: StoredData) -> ModelFits | None:
    failed = {
        design: f"The fit failed: {error}"
        for fit in _fit_outcomes(job)
        for design, error in fit.failed_designs.items()
    }
    designs = [
        d for d in designs_of(job.run.config, job.dataset, data.record) if d.name not in failed
    ]
    stored = stored_batches(fits_folder(job, job.model, data)).files
    if not stored.keys() >= set(batches_of(designs)):
        return None
    files = {batch: stored[batch] for batch in batches_of(designs)}
    batches, predictions = read_batches(files), {}
    for design in designs:
        if blocks := [s for one in batches if one.batch.design == design.name for s in one.splits]:
            predictions[design.name] = join(blocks)
    for fitted in batches:
        fitted.splits.clear()
    return ModelFits(
        predictions, failed, [one for one in batches if one.batch.design == MAIN], files
    )


def _from_file(job: Job, data: StoredData, evaluation: Evaluation, path: Path) -> ModelFits:
    from foldwise.imported.model_file import read_predictions

    predictions = read_predictions(path, data.rows, list(evaluation.partitions[MAIN]))
    others = {design.name for design in designs_of(job.run.config, job.dataset, data.record)} - {
        MAIN
    }
    return ModelFits({MAIN: predictions}, dict.fromkeys(others, _MADE_ELSEWHERE), [], {})


def _choices(batches: Sequence[FittedBatch]) -> list[tuple[Any, ...]]:
    rows = [(fitted.batch.repeat, *choice) for fitted in batches for choice in fitted.choices]
    return sorted(rows, key=lambda row: row[:2])


def _warnings(batches: Sequence[FittedBatch]) -> str | None:
    texts = sorted({text for fitted in batches for text in fitted.warnings})
    more = [f"and {len(texts) - _MOST_WARNINGS} more"] if len(texts) > _MOST_WARNINGS else []
    return "; ".join(texts[:_MOST_WARNINGS] + more) or None
