"""What several jobs look up."""

from pathlib import Path
from typing import TypeVar

from foldwise.fit import Problem
from foldwise.plan.job import Job
from foldwise.plan.keys import fit_causes
from foldwise.plan.outcomes import Fitted, Joined, Outcome, Prepared
from foldwise.split import in_effect
from foldwise.store.data import StoredData
from foldwise.store.digests import digest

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
    return job.run.folder.fits(job.dataset, model, digest(causes_of(job, model, data)))


def problem_of(job: Job, data: StoredData) -> Problem:
    config = job.run.config
    resampling = in_effect(config.datasets[job.dataset].resampling, data.rows)
    return Problem(
        X=data.X, features=data.features, rows=data.rows, resampling=resampling, seed=config.seed
    )
