from foldwise.jobs.prepare import prepare_dataset
from foldwise.plan.job import Job


def main(job: Job) -> None:
    prepare_dataset(job)
