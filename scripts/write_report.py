from foldwise.jobs.report import write_report
from foldwise.plan.job import Job


def main(job: Job) -> None:
    write_report(job)
