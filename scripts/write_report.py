from foldwise.jobs.report import write_report
from foldwise.workflow.job import Job


def main(job: Job) -> None:
    write_report(job)
