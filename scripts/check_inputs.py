from foldwise.jobs.check import check_inputs
from foldwise.plan.job import Job


def main(job: Job) -> None:
    check_inputs(job)
