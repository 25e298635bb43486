"""Refit a model on all rows, unless that is stored already, and stage it with its card."""

import json
import os
from dataclasses import replace
from pathlib import Path

from foldwise.config.resolve import with_pickles
from foldwise.files import copy
from foldwise.finalize.card import Card
from foldwise.finalize.storage import (
    TRAINING_DATA,
    UnsavableModel,
    attach_card,
    save_estimator,
    save_training_data,
)
from foldwise.fit import choices_of, describe, fit_final
from foldwise.jobs.context import fits_folder, problem_of, stored_data, told
from foldwise.jobs.fit import ModelFailure, model_at_work
from foldwise.jobs.handover import DatasetTables
from foldwise.plan.job import Job
from foldwise.plan.keys import library_versions
from foldwise.plan.outcomes import Compared, Finalized
from foldwise.store.data import StoredData
from foldwise.store.digests import file_digest
from foldwise.store.folder import FINAL_RECORD, model_path
from foldwise.store.records import Record, check_record, write_record

_ESTIMATOR_FILE = "final.skops"


def finalize_model(job: Job) -> None:
    """With no model named, the job takes the best one."""
    ranked = told(job, Compared)[0].ranked
    name = job.model or next(iter(ranked), "")
    outcome = _finalize(job, name) if name in ranked else Finalized(job.dataset, None)
    outcome.write(job.output)


def _finalize(job: Job, name: str) -> Finalized:
    data = stored_data(job)
    fits = fits_folder(job, name, data)
    try:
        record = check_record(fits / FINAL_RECORD)[0] or _fit(job, name, data, fits)
    except ModelFailure as error:
        return Finalized(job.dataset, name, failure=str(error))
    outcome = Finalized(job.dataset, name, None, record["description"], record["unsaved"])
    if record["unsaved"]:
        return outcome
    path = _stage(job, name, data, fits / _ESTIMATOR_FILE, record)
    return replace(outcome, path=path.relative_to(job.run.stage).as_posix())


def _fit(job: Job, name: str, data: StoredData, fits: Path) -> Record:
    with model_at_work(job, name) as model:
        estimator = fit_final(model, problem_of(job, data))
        facts = {
            "description": describe(estimator, data.rows.classes),
            "choices": choices_of(estimator),
        }
    try:
        save_estimator(estimator, fits / _ESTIMATOR_FILE)
    except UnsavableModel as error:
        return write_record(fits / FINAL_RECORD, facts | {"unsaved": str(error)})
    return write_record(fits / FINAL_RECORD, facts | {"unsaved": None}, [_ESTIMATOR_FILE])


def _stage(job: Job, name: str, data: StoredData, estimator: Path, record: Record) -> Path:
    plan = job.run.plan
    path = model_path(job.run.stage, "models", job.dataset, name, ".skops")
    published = job.out / path.parent.relative_to(job.run.stage)
    model = with_pickles(plan.config.models[name], lambda source: _copy_beside(source, path))
    metrics = DatasetTables.beside(job.input["compared"][0]).tables["metrics"]
    estimates = metrics.loc[metrics["model"] == name].drop(columns=["dataset", "model"])
    if not (path.parent / TRAINING_DATA).exists():
        save_training_data(data.X, data.rows, path.parent / TRAINING_DATA)
    card = Card(
        dataset=job.dataset,
        model=name,
        target=data.record["target"],
        id=data.record["id"],
        classes=data.record["classes"],
        positive=data.record["positive"],
        estimates=json.loads(estimates.to_json(orient="records", double_precision=15)),
        choices=record["choices"],
        settings=model,
        resampling=plan.config.datasets[job.dataset].resampling,
        seed=plan.config.seed,
        python_path=[os.path.relpath(folder, published) for folder in plan.config.python_path],
        features=[(feature.name, feature.levels) for feature in data.features],
        columns=data.record["schema"],
        versions=library_versions({name: plan.user_code[name]}),
        sources=plan.user_code[name].sources,
        training_data=str(file_digest(path.parent / TRAINING_DATA)),
    )
    attach_card(estimator, card, path)
    return path


def _copy_beside(source: str, model: Path) -> str:
    """An object that was given as a model goes beside it, for a refit."""
    copy(Path(source), model.with_name(Path(source).name))
    return Path(source).name
