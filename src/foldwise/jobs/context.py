"""What several jobs look up."""

from pathlib import Path
from typing import TypeVar

from foldwise.fit import Inputs, Problem
from foldwise.plan.job import Job
from foldwise.plan.keys import fit_causes
from foldwise.plan.outcomes import Fitted, Joined, Outcome, Prepared
from foldwise.plan.twins import fits_path
from foldwise.score import available_metrics, primary_metric
from foldwise.split import in_effect
from foldwise.store.data import StoredData
from foldwise.store.digests import digest
from foldwise.tasks import refusal

Told = TypeVar("Told", bound=Outcome)
_INPUT_OF: dict[type, str] = {Fitted: "fits", Joined: "tables"}


def told(job: Job, kind: type[Told]) -> list[Told]:
    """The outcomes of one kind among the job's inputs, which a rule lists under the kind's name."""
    return [
        kind.read(path) for path in job.input.get(_INPUT_OF.get(kind, kind.__name__.lower()), [])
    ]


def stored_data(job: Job, prepared: Prepared | None = None) -> StoredData:
    prepared = prepared or told(job, Prepared)[0]
    return StoredData.open(job.run.folder.data(prepared.key))


def causes_of(job: Job, model: str, data: StoredData) -> dict[str, str]:
    plan = job.run.plan
    return fit_causes(plan.config, job.dataset, model, data.record, plan.user_code[model])


def fits_folder(job: Job, model: str, data: StoredData) -> Path:
    return fits_path(job.run.config, job.dataset, model, digest(causes_of(job, model, data)))


def problem_of(job: Job, data: StoredData, dataset: str | None = None) -> Problem:
    config, rows, given = job.run.config, data.rows, data.given
    settings = config.datasets[dataset or job.dataset]
    return Problem(
        X=data.X,
        features=data.features,
        rows=rows,
        resampling=in_effect(settings.resampling, rows),
        seed=config.seed,
        sources=tuple(data.record["sources"]),
        text=data.text,
        given=given.X if given else None,
        params=given.params if given else {},
        labels=given.labels if given else None,
        metrics=available_metrics(config.metrics, rows, settings.costs),
        primary=primary_metric(config.metrics, rows, settings.costs),
        prediction_interval=None
        if refusal("prediction_interval", rows.task)
        else config.prediction_interval,
    )


def inputs_of(external: StoredData) -> Inputs:
    return Inputs(external.X, external.features, text=external.text)
