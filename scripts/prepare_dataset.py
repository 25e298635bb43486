from foldwise.jobs.prepare import prepare_dataset
from foldwise.workflow.job import Job


def main(job: Job) -> None:
    prepare_dataset(job)
