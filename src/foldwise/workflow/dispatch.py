"""Handing a rule's script to the fork server, and dealing with how it ended."""

import signal
from pathlib import Path
from typing import Any

from snakemake_interface_common.exceptions import WorkflowError

from foldwise.config.resolve import absolute
from foldwise.plan.job import Job
from foldwise.plan.outcomes import Compared, Finalized, Fitted
from foldwise.report.terminal import show_results
from foldwise.store.records import read_record
from foldwise.workflow import preload
from foldwise.workflow.location import SCRIPTS
from foldwise.workflow.script import JobError
from foldwise.workflow.warm import SERVER, Interrupted
from foldwise.workflow.wiring import ATTEMPTS, Wiring

# What stopped the run. It is kept in memory, since the cause may be a full disk.
FAULTS: list[JobError] = []


def run_warm(flow: Wiring, script: str, input: Any, output: Any, log: Any, wildcards: Any) -> None:
    job = _job(flow, input, output, log, wildcards)
    ending = _run(flow, script, job)
    if isinstance(ending, int):
        ending = JobError((f"{script} stopped. {_crash(ending)} See {job.log}",))
    _raise(ending)


def run_model(
    flow: Wiring,
    script: str,
    input: Any,
    output: Any,
    log: Any,
    wildcards: Any,
    threads: int,
    resources: Any,
) -> None:
    """As `run_warm`, but a crash or a timeout is the model's failure and not the run's."""
    job = _job(flow, input, output, log, wildcards, threads)
    if resources.attempt > ATTEMPTS:
        return _fail(
            job,
            f"Its job was ended {ATTEMPTS} times, the last with {flow.mem_mb(wildcards, ATTEMPTS)} "
            "MB of memory. Look at the cluster's log, and raise the model's `resources`.",
        )
    minutes = flow.resources(wildcards).runtime_minutes
    try:
        ending = _run(flow, script, job, minutes and minutes * 60)
    except TimeoutError:
        return _fail(job, f"It ran past its time limit of {minutes:g} minutes (runtime_minutes).")
    if ending == -signal.SIGKILL and flow.run.plan.on_cluster:
        raise WorkflowError("The job was killed, and will be tried with more memory.")
    return _fail(job, _crash(ending)) if isinstance(ending, int) else _raise(ending)


def conclude(flow: Wiring) -> None:
    """End a plain `snakemake` run as the command would end it."""
    published = read_record(flow.run.folder.published)
    if published and published["run"] == flow.run.plan.id and not flow.is_launched:
        show_results(published["summary"], flow.run.folder.out)
        if not published["is_complete"]:
            raise SystemExit(1)


def _job(flow: Wiring, input: Any, output: Any, log: Any, wildcards: Any, threads: int = 1) -> Job:
    run = flow.run
    return Job(
        out=run.folder.out,
        run_id=run.plan.id,
        input={
            name: [Path(path).absolute() for path in ([paths] if isinstance(paths, str) else paths)]
            for name, paths in input.items()
        },
        output=absolute(output[0], Path.cwd()),
        log=absolute(log[0], Path.cwd()),
        threads=threads,
        dataset=run.datasets.get(wildcards.get("dataset"), ""),
        model=run.models.get(wildcards.get("model"), ""),
        part=int(wildcards.get("part", 0)),
    )


def _run(
    flow: Wiring, script: str, job: Job, seconds: float | None = None
) -> JobError | int | None:
    config = flow.run.config
    SERVER.start(preload.for_run(config) if flow.is_main_process else ())
    models = [config.models[job.model]] if job.model else []
    if script == "check_inputs":
        models = list(config.models.values())
    try:
        return SERVER.run(
            SCRIPTS / f"{script}.py", job, preload.for_script(script, models), seconds
        )
    except Interrupted as error:
        return JobError((f"{error}The run was interrupted. The same command resumes it.",))


def _fail(job: Job, failure: str) -> None:
    if "compared" in job.input:
        model = job.model or Compared.read(job.input["compared"][0]).ranked[0]
        Finalized(job.dataset, model, failure).write(job.output)
    else:
        Fitted(failure, job.log.relative_to(job.out).as_posix()).write(job.output)


def _raise(fault: JobError | None) -> None:
    if fault:
        FAULTS.append(fault)
        raise WorkflowError("\n".join(fault.problems))


def _crash(exit_code: int) -> str:
    if exit_code == -signal.SIGKILL:
        return "Its process was killed (SIGKILL), most likely for lack of memory."
    if exit_code < 0:
        return f"Its process crashed: {signal.strsignal(-exit_code)} (signal {-exit_code})."
    return f"Its process ended early, with exit code {exit_code}."
