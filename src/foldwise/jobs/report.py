"""Draw a dataset's plots, and write the report from the staged results."""

from foldwise import report
from foldwise.files import write_json
from foldwise.jobs.context import handed_on
from foldwise.results import Results
from foldwise.workflow.job import Job


def draw_plots(job: Job) -> None:
    plan, tables = job.run.plan, handed_on(job.input["compared"][0])
    models = list(plan.config.models)
    report.draw_plots(job.run.stage, job.dataset, tables, job.part, plan.plot_parts, models)
    write_json(job.output, {})


def write_report(job: Job) -> None:
    report.write_report(Results(job.run.stage))
    write_json(job.output, {})
