from foldwise.jobs.finalize import finalize_model
from foldwise.plan.job import Job


def main(job: Job) -> None:
    finalize_model(job)
