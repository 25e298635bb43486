"""What the rules call: each runs a function of `foldwise.jobs` in a worker process.

A worker that dies while it fits a model fails that model. Any other error stops the run.
"""

import os
import signal
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from snakemake_interface_common.exceptions import WorkflowError

from foldwise.config.designs import MAIN
from foldwise.plan.job import Job
from foldwise.plan.job_fits import unfinished_designs
from foldwise.plan.outcomes import Checked, Compared, Finalized, Fitted, Outcome
from foldwise.plan.user_code.fingerprint import METRICS
from foldwise.report.terminal import show_results
from foldwise.store.records import read_record
from foldwise.workflow import attempts, preload
from foldwise.workflow.execute import JobError, Loads
from foldwise.workflow.exit_status import exit_status
from foldwise.workflow.pools import job_pool
from foldwise.workflow.processes.pool import PoolStopped, WorkerDied
from foldwise.workflow.wiring import LEADER, Wiring

# What stopped the run. It is kept in memory, since the cause may be a full disk.
ERRORS: list[JobError] = []
_INTERRUPTED = "The run was interrupted. The same command resumes it."
_STORE_FINAL_MODEL = "foldwise.jobs.finalize:store_final_model"
# A worker keeps some of the memory that a larger table took.
_MOST_BYTES_FOR_REUSE = 5_000_000


def run_job(flow: Wiring, function: str, job: Job) -> None:
    """Run a job that fits no model."""
    has_own_metrics = flow.run.plan.user_code[METRICS].is_foreign
    _run_or_stop(flow, function, job, "metrics" if has_own_metrics else None)


def run_in_each_environment(flow: Wiring, function: str, job: Job) -> None:
    """Check the models here and in the environments that they name, and join the outcomes."""
    codes = flow.run.plan.user_code
    loads: Loads = "all" if any(code.is_foreign for code in codes.values()) else None
    _run_or_stop(flow, function, job, loads)
    for placeholder, model in flow.run.models.items():
        if environment := codes[model].environment:
            own = replace(job, model=model, output=flow.run.outcome(f"checked/{placeholder}"))
            _run_or_stop(flow, function, own, loads, environment.folder)
            Checked.read(job.output).joined(Checked.read(own.output)).write(job.output)


def run_fits(flow: Wiring, function: str, job: Job, wildcards: Any, resources: Any) -> None:
    """Run the job for its model, or for each of its group of quick models."""
    run, jobs = flow.run, []
    for model in flow.members(wildcards):
        name = f"{wildcards.dataset}/{model}/{job.part}"
        output, log = run.outcome(f"fitted/{name}"), run.log(f"fit_model/{name}")
        # On a cluster, an earlier attempt may have finished some.
        if not (run.plan.on_cluster and _is_newer(output, job.input["checked"][0])):
            output.unlink(missing_ok=True)
            jobs.append(replace(job, model=run.models[model], output=output, log=log))
    jobs.sort(key=lambda job: run.plan.user_code[job.model].is_foreign)
    _run_models(flow, function, jobs, resources)
    if wildcards.model not in run.models:
        Outcome().write(job.output)


def run_final_fit(flow: Wiring, function: str, job: Job, wildcards: Any, resources: Any) -> None:
    """A model with an environment of its own is fitted there, and gets its card here."""
    ranked = Compared.read(job.input["compared"][0]).ranked
    if wildcards.model == LEADER and ranked:
        job = replace(job, model=ranked[0])
    if job.model not in ranked:
        _run_or_stop(flow, function, job, None)
    elif flow.run.plan.user_code[job.model].environment:
        _run_models(flow, _STORE_FINAL_MODEL, [job], resources)
        if not job.output.exists():  # it holds a failure
            _run_or_stop(flow, function, job, "model")
    else:
        _run_models(flow, function, [job], resources)


def stop_if_given_up(flow: Wiring, resources: Any, wildcards: Any) -> None:
    if reason := attempts.reason_for_giving_up(flow.run, resources):
        dataset = flow.run.datasets[wildcards.dataset]
        _stop_run(flow, JobError([f"{dataset} could not be read or scored. {reason}"]))


def confirm_published(flow: Wiring, output: Any) -> None:
    if not Path(output[0]).exists():
        problem = (
            f"The run is finished, but has no {output[0]}. See tables/models for failed models."
        )
        _stop_run(flow, JobError([problem], is_bad_input=True))


def show_verdict(flow: Wiring) -> None:
    """End a plain `snakemake` run as the command would end it."""
    published = read_record(flow.folder.published)
    if published and published["run"] == flow.id and not flow.is_launched:
        show_results(published["summary"], flow.folder.out)
        if status := exit_status(published):
            raise SystemExit(status)


def _run_or_stop(
    flow: Wiring, function: str, job: Job, loads: Loads, environment: str | None = None
) -> None:
    try:
        _run(flow, function, job, loads, environment)
    except WorkerDied as death:
        name = function.partition(":")[2]
        _stop_run(flow, JobError([f"{name} stopped. {death} See {job.log}"]))


def _run_models(flow: Wiring, function: str, jobs: list[Job], resources: Any) -> None:
    """Run each job in its model's environment. A crash or a timeout fails that model only."""
    if jobs and (reason := attempts.reason_for_giving_up(flow.run, resources)):
        _give_up(flow, jobs, reason, resources)
        return
    for job in jobs:
        code = flow.run.plan.user_code[job.model]
        loads: Loads = "model" if code.is_foreign else None
        environment = code.environment.folder if code.environment else None
        minutes = flow.run.config.models[job.model].resources.runtime_minutes
        try:
            _run(flow, function, job, loads, environment, minutes and minutes * 60)
        except TimeoutError:
            _fail(job, f"It ran past its time limit of {minutes:g} minutes (runtime_minutes).")
        except WorkerDied as death:
            _fail(job, str(death))


def _run(
    flow: Wiring,
    function: str,
    job: Job,
    loads: Loads,
    environment: str | None,
    seconds: float | None = None,
) -> None:
    """Run the job in a worker. Raises WorkerDied or TimeoutError."""
    pool = job_pool(environment)
    # Only foldwise's own code is trusted to leave a process as it found it.
    owner = repr((job.dataset, job.model)) if loads == "model" else loads or ""
    try:
        with pool.call(
            "foldwise.workflow.execute:execute",
            [function, job, loads],
            preload.for_job(function, job.model, flow.run.config),
            owner=owner,
            reuse=_may_reuse_worker(flow, job, loads, pool.starts_workers_quickly),
        ) as worker:
            error = worker.answer(seconds)
    except PoolStopped as stopped:
        error = JobError([*str(stopped).splitlines(), _INTERRUPTED])
    except WorkerDied as death:
        _leave_to_the_cluster(flow, job, death)
        raise
    if error:
        _stop_run(flow, error)


def _may_reuse_worker(flow: Wiring, job: Job, loads: Loads, is_quickly_replaced: bool) -> bool:
    """Even a fork costs more than the work on a small table, since it fills every cache anew."""
    asked = flow.run.config.models[job.model].resources if job.model else None
    if job.threads > 1 or loads == "all" or (asked and (asked.gpus or asked.mem_mb)):
        return False
    is_small = max(flow.run.plan.source_bytes.values()) <= _MOST_BYTES_FOR_REUSE
    return not is_quickly_replaced or (is_small and loads != "model")


def _leave_to_the_cluster(flow: Wiring, job: Job, death: WorkerDied) -> None:
    """These signals come from the cluster or the kernel, and the job may be tried again."""
    if flow.run.plan.on_cluster and not flow.is_main_process:
        if death.signal == signal.SIGKILL:
            attempts.note_lack_of_memory(flow.run, os.environ.get("SLURM_JOB_ID"))
        if death.signal in (signal.SIGKILL, signal.SIGTERM):
            raise WorkflowError(f"{death} See {job.log}")


def _give_up(flow: Wiring, jobs: list[Job], reason: str, resources: Any) -> None:
    """Fail the first unfinished model. This attempt is too small to fit those behind it."""
    first, *waiting = jobs
    _fail(first, f"{reason} Raise the model's `resources`.")
    if waiting and resources.attempt < attempts.MOST_RETRIES:
        attempts.note_fresh_start(flow.run, resources.foldwise_job, resources.attempt)
        raise WorkflowError(f"{first.model} is given up. The next attempt fits the others.")
    for job in waiting:
        _fail(job, "It shared a job that was ended too often. Give the model `resources`.")


def _fail(job: Job, failure: str) -> None:
    """Write the failure as the job's outcome, unless the job got as far as writing its own."""
    if job.output.exists():
        return
    if "compared" in job.input:
        Finalized(job.dataset, job.model, failure).write(job.output)
        return
    # As when it raises, a failure on other rows says nothing against the model on the main splits.
    log, lacking = job.log.relative_to(job.out).as_posix(), unfinished_designs(job)
    if MAIN in lacking:
        Fitted(failure, log).write(job.output)
    else:
        Fitted(None, log, dict.fromkeys(lacking, failure)).write(job.output)


def _stop_run(flow: Wiring, error: JobError) -> NoReturn:
    ERRORS.append(error)
    if not flow.is_main_process and error.problems[-1] != _INTERRUPTED:
        error.write(flow.run.errors / f"{uuid.uuid4().hex}.json")
    raise WorkflowError("\n".join(error.problems))


def _is_newer(path: Path, than: Path) -> bool:
    return path.exists() and path.stat().st_mtime >= than.stat().st_mtime
