from foldwise.jobs.score import score_model
from foldwise.plan.job import Job


def main(job: Job) -> None:
    score_model(job)
