from foldwise.jobs.report import draw_plots
from foldwise.plan.job import Job


def main(job: Job) -> None:
    draw_plots(job)
