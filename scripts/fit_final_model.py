from foldwise.jobs.finalize import fit_final_model
from foldwise.jobs.fit import ModelFailure
from foldwise.plan.job import Job
from foldwise.plan.outcomes import Finalized


def main(job: Job) -> None:
    try:
        fit_final_model(job, job.model)
    except ModelFailure as error:
        Finalized(job.dataset, job.model, failure=str(error)).write(job.output)
