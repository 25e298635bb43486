from foldwise.jobs.compare import compare_models
from foldwise.plan.job import Job


def main(job: Job) -> None:
    compare_models(job)
