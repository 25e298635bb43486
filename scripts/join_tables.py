from foldwise.jobs.tables import join_tables
from foldwise.workflow.job import Job


def main(job: Job) -> None:
    join_tables(job)
