"""Move the staged results into place, and record what they were made from."""

import shutil
from pathlib import Path

from foldwise.jobs.context import told
from foldwise.plan.job import Job
from foldwise.plan.keys import run_key
from foldwise.plan.outcomes import Compared, Joined, Outcome, Prepared
from foldwise.store.publish import publish, seal_stage
from foldwise.store.records import write_record


def publish_results(job: Job) -> None:
    run, config = job.run, job.run.config
    [tables], compared = told(job, Joined), told(job, Compared)
    failed = [[outcome.dataset, model] for outcome in compared for model in outcome.failed]
    read_keys = {outcome.dataset: outcome.read_key for outcome in told(job, Prepared)}
    inputs = [Path(p) for d in config.datasets.values() for p in (d.path, d.test_path) if p]

    # With nothing staged, Snakemake is only repeating this rule.
    if run.stage.exists():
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
