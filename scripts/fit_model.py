from foldwise.jobs.fit import fit_model
from foldwise.plan.job import Job


def main(job: Job) -> None:
    fit_model(job)
