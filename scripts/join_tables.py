from foldwise.jobs.tables import join_tables
from foldwise.plan.job import Job


def main(job: Job) -> None:
    join_tables(job)
