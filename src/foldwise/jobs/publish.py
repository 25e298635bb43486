"""Move the staged results into place, and record what they were made from."""

import shutil

from foldwise.files import read_json, write_json
from foldwise.jobs.context import upstream
from foldwise.plan.frozen import Run
from foldwise.plan.job import Job
from foldwise.plan.keys import run_key
from foldwise.plan.outcomes import Compared, Joined, Outcome, Prepared
from foldwise.plan.rebuilding import write_environments
from foldwise.plan.sources import paths_of
from foldwise.store.folder import RUN_FILE
from foldwise.store.publish import publish, seal_stage
from foldwise.store.records import write_record


def publish_results(job: Job) -> None:
    run, config = job.run, job.run.config
    [tables], compared = upstream(job, Joined), upstream(job, Compared)
    failed = [[outcome.dataset, model] for outcome in compared for model in outcome.failed]
    read_keys = {outcome.dataset: outcome.read_key for outcome in upstream(job, Prepared)}
    inputs = [path for dataset in config.datasets.values() for path in paths_of(dataset)]

    # With nothing staged, Snakemake is only repeating this rule.
    if run.stage.exists():
        _describe_environments(run)
        files = seal_stage(run.stage)
        run.folder.published.unlink(missing_ok=True)
        publish(run.folder, run.stage, files, inputs)
        facts = {
            "run": run.plan.id,
            "key": run_key(config, job.out, read_keys, run.plan.user_code),
            "is_complete": tables.is_final and not failed,
            "failed": failed,
            "causes": {outcome.dataset: outcome.causes for outcome in compared},
            "published": files,
            "summary": tables.summary,
        }
        write_record(run.folder.published, facts)
    earlier_runs = [path for path in run.path.parent.iterdir() if path != run.path]
    for finished in [run.stage, run.path / "steps", *earlier_runs]:
        shutil.rmtree(finished, ignore_errors=True)  # jobs of a killed run may still write there
    Outcome().write(job.output)


def _describe_environments(run: Run) -> None:
    codes, path = run.plan.user_code, run.stage / RUN_FILE
    write_environments(run.stage, codes)
    if own := {name: code.environment.versions for name, code in codes.items() if code.environment}:
        write_json(path, read_json(path) | {"environments": own})
