from foldwise.jobs.finalize import finalize_model
from foldwise.workflow.job import Job


def main(job: Job) -> None:
    finalize_model(job)
