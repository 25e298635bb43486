from foldwise.jobs.compare import compare_models
from foldwise.workflow.job import Job


def main(job: Job) -> None:
    compare_models(job)
