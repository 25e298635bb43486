from foldwise.jobs.publish import publish_results
from foldwise.plan.job import Job


def main(job: Job) -> None:
    publish_results(job)
