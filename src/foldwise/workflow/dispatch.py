"""Handing a rule's scripts to the fork server, and dealing with how they ended."""

import os
import signal
import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemake_interface_common.exceptions import WorkflowError

from foldwise.config.designs import MAIN
from foldwise.config.resolve import absolute
from foldwise.plan.job import Job
from foldwise.plan.job_fits import unfinished_designs
from foldwise.plan.outcomes import Checked, Compared, Finalized, Fitted, Outcome
from foldwise.report.terminal import show_results
from foldwise.store.records import read_record
from foldwise.workflow import attempts, preload, workers
from foldwise.workflow.environments import server_of
from foldwise.workflow.script import JobError, Step
from foldwise.workflow.warm import SERVER, Died, Interrupted
from foldwise.workflow.wiring import LEADER, Wiring

# What stopped the run. It is kept in memory, since the cause may be a full disk.
FAULTS: list[JobError] = []
_INTERRUPTED = "The run was interrupted. The same command resumes it."


def run_warm(flow: Wiring, script: str, input: Any, output: Any, log: Any, wildcards: Any) -> None:
    job = _job(flow, input, output, log, wildcards)
    if script == "score_model":
        job = _scoring(flow, job, wildcards.dataset, wildcards.model)
    _run_all(flow, [Step(script, job)])


def check_inputs(flow: Wiring, input: Any, output: Any, log: Any, wildcards: Any) -> None:
    """A model with an environment of its own is checked there."""
    job = _job(flow, input, output, log, wildcards)
    models = flow.run.models.items()
    apart = [
        replace(job, model=name, output=flow.run.outcome(f"checked/{stand_in}"))
        for stand_in, name in models
        if flow.run.plan.user_code[name].environment
    ]
    _run_all(flow, [Step("check_inputs", job)])
    if apart:
        checked = Checked.read(job.output)
        for part in apart:
            _run_all(flow, [Step("check_inputs", part)], environment_of=part.model)
            own = Checked.read(part.output)
            for dataset, reasons in own.skipped.items():
                checked.skipped[dataset] |= reasons
            for dataset, checks in own.checks.items():
                checked.checks.setdefault(dataset, {}).update(checks)
        checked.write(job.output)


def compare_models(flow: Wiring, input: Any, output: Any, log: Any, wildcards: Any) -> None:
    """Where jobs of their own are not worth starting, this one also scores and draws."""
    job, run, dataset = _job(flow, input, output, log, wildcards), flow.run, wildcards.dataset
    steps = []
    if flow.scores_together(dataset):
        steps = [Step("score_model", _scoring(flow, job, dataset, model)) for model in run.models]
        job = replace(job, input=job.input | {"scored": [step.job.output for step in steps]})
    steps.append(Step("compare_models", job))
    for part in range(run.plan.plot_parts if flow.draws_together(dataset) else 0):
        drawn = run.outcome(f"drawn/{dataset}/{part}")
        drawing = replace(job, input={"compared": [job.output]}, output=drawn, part=part)
        steps.append(Step("draw_plots", drawing))
    _run_all(flow, steps)


def fit_models(
    flow: Wiring, input: Any, output: Any, log: Any, wildcards: Any, threads: int, resources: Any
) -> None:
    """One model's share of the splits, or all those of a group of quick models."""
    job, run = _job(flow, input, output, log, wildcards, threads), flow.run
    steps = []
    for model in flow.members(wildcards):
        name = f"{wildcards.dataset}/{model}/{job.part}"
        outcome, own_log = run.outcome(f"fitted/{name}"), run.log(f"fit_model/{name}")
        own = replace(job, model=run.models[model], output=outcome, log=own_log)
        steps.append(Step("fit_model", own))
    if run.plan.on_cluster:  # an earlier attempt may have finished some
        since = job.input["checked"][0].stat().st_mtime
        steps = [step for step in steps if not _is_newer(step.job.output, since)]
    else:
        for step in steps:
            step.job.output.unlink(missing_ok=True)
    _run_models(flow, steps, resources)
    if wildcards.model not in run.models:
        Outcome().write(job.output)


def finalize_model(
    flow: Wiring, input: Any, output: Any, log: Any, wildcards: Any, threads: int, resources: Any
) -> None:
    job = _job(flow, input, output, log, wildcards, threads)
    ranked = Compared.read(job.input["compared"][0]).ranked
    if wildcards.model == LEADER and ranked:
        job = replace(job, model=ranked[0])
    if job.model not in ranked:
        _run_all(flow, [Step("finalize_model", job)])
    elif flow.run.plan.user_code[job.model].environment:
        _run_models(flow, [Step("fit_final_model", job)], resources)
        if not job.output.exists():  # it holds a failure
            _run_all(flow, [Step("finalize_model", job)])
    else:
        _run_models(flow, [Step("finalize_model", job)], resources)


def refuse_if_given_up(flow: Wiring, resources: Any, wildcards: Any) -> None:
    if reason := attempts.last_words(flow.run, resources):
        dataset = flow.run.datasets[wildcards.dataset]
        stop_run(flow, JobError([f"{dataset} could not be read or scored. {reason}"]))


def confirm_published(flow: Wiring, output: Any) -> None:
    if not Path(output[0]).exists():
        problem = (
            f"The run is finished, but has no {output[0]}. See tables/models for failed models."
        )
        stop_run(flow, JobError([problem], is_bad_input=True))


def conclude(flow: Wiring) -> None:
    """End a plain `snakemake` run as the command would end it."""
    published = read_record(flow.folder.published)
    if published and published["run"] == flow.id and not flow.is_launched:
        show_results(published["summary"], flow.folder.out)
        if not published["is_complete"]:
            raise SystemExit(1)


def stop_run(flow: Wiring, fault: JobError) -> None:
    FAULTS.append(fault)
    if not flow.is_main_process and fault.problems[-1] != _INTERRUPTED:
        fault.write(flow.run.faults / f"{uuid.uuid4().hex}.json")
    raise WorkflowError("\n".join(fault.problems))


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


def _scoring(flow: Wiring, job: Job, dataset: str, model: str) -> Job:
    """Snakemake knows only the outcome of a group's job, and not those of its models."""
    run = flow.run
    fitted, jobs = run.fit_jobs(dataset, model)
    fits = [run.outcome(f"fitted/{dataset}/{fitted}/{part}") for part in jobs.pending]
    return replace(
        job,
        input=job.input | {"fits": fits},
        output=run.outcome(f"scored/{dataset}/{model}"),
        model=run.models[model],
    )


def _run_all(flow: Wiring, steps: Sequence[Step], environment_of: str = "") -> None:
    try:
        _run(flow, steps, environment_of)
    except Died as death:
        _leave_to_the_cluster(flow, steps[0].job, death)
        script, job = next((step for step in steps if not step.job.output.exists()), steps[-1])
        stop_run(flow, JobError([f"{script} stopped. {_crash(death.exit_code)} See {job.log}"]))


def _run_models(flow: Wiring, steps: list[Step], resources: Any) -> None:
    """A crash or a timeout is the failure of the model at work, and not of the run."""
    plan = flow.run.plan
    steps.sort(key=lambda step: plan.user_code[step.job.model].is_foreign)
    if steps and (reason := attempts.last_words(flow.run, resources)):
        _give_up(flow, steps, reason, resources)
        return
    while steps:
        # Only foldwise's own learners are trusted to leave their process as they found it.
        own = [step for step in steps if not plan.user_code[step.job.model].is_foreign]
        together = own or steps[:1]
        model = together[0].job.model
        minutes = plan.config.models[model].resources.runtime_minutes
        try:
            _run(flow, together, model, minutes and minutes * 60)
            failure = None
        except TimeoutError:
            failure = f"It ran past its time limit of {minutes:g} minutes (runtime_minutes)."
        except Died as death:
            _leave_to_the_cluster(flow, together[0].job, death)
            failure = _crash(death.exit_code)
        unfinished = [step for step in together if failure and not step.job.output.exists()]
        if failure and unfinished:
            _fail(unfinished[0].job, failure)
        steps = unfinished[1:] + steps[len(together) :]


def _give_up(flow: Wiring, steps: list[Step], reason: str, resources: Any) -> None:
    """The first unfinished model was at work. This job is too small to fit those behind it."""
    at_work, *waiting = steps
    _fail(at_work.job, f"{reason} Raise the model's `resources`.")
    if waiting and resources.attempt < attempts.MOST_RETRIES:
        attempts.note_fresh_start(flow.run, resources.foldwise_job, resources.attempt)
        raise WorkflowError(f"{at_work.job.model} is given up. The next attempt fits the others.")
    for step in waiting:
        _fail(step.job, "It shared a job that was ended too often. Give the model `resources`.")


def _run(flow: Wiring, steps: Sequence[Step], model: str, seconds: float | None = None) -> None:
    """In the environment of `model`. Raises Died or TimeoutError."""
    run = flow.run
    environment = run.plan.user_code[model].environment if model else None
    server = server_of(environment) if environment else SERVER
    if not environment:
        server.start(preload.for_run(run.config) if flow.is_main_process else ())
    modules = [name for step in steps for name in preload.for_step(step, run.config)]
    modules = list(dict.fromkeys(modules))
    try:
        if not seconds and _suits_a_worker(flow, steps[0].job):
            fault = workers.run_steps(steps, modules)
        else:
            with server.call("foldwise.workflow.script.run_steps", [steps], modules) as call:
                fault = call.answer(seconds)
    except Interrupted as error:
        fault = JobError([*str(error).splitlines(), _INTERRUPTED])
    if fault:
        stop_run(flow, fault)


def _suits_a_worker(flow: Wiring, job: Job) -> bool:
    """A job that leaves its process as it found it, and is one of many alike."""
    plan = flow.run.plan
    is_one_of_many = len(plan.scored_together) > 1 and job.dataset in plan.scored_together
    is_plain = job.threads == 1 and not any(code.is_foreign for code in plan.user_code.values())
    return flow.is_main_process and is_one_of_many and is_plain


def _leave_to_the_cluster(flow: Wiring, job: Job, death: Died) -> None:
    """These signals come from the cluster or the kernel, and the job may be tried again."""
    if flow.run.plan.on_cluster and not flow.is_main_process:
        if death.exit_code == -signal.SIGKILL:
            attempts.note_lack_of_memory(flow.run, os.environ.get("SLURM_JOB_ID"))
        if death.exit_code in (-signal.SIGKILL, -signal.SIGTERM):
            raise WorkflowError(f"{_crash(death.exit_code)} See {job.log}")


def _is_newer(path: Path, than: float) -> bool:
    return path.exists() and path.stat().st_mtime >= than


def _fail(job: Job, failure: str) -> None:
    if "compared" in job.input:
        Finalized(job.dataset, job.model, failure).write(job.output)
        return
    # As when it raises, a failure on other rows says nothing against the model on the main splits.
    log, lacking = job.log.relative_to(job.out).as_posix(), unfinished_designs(job)
    if MAIN in lacking:
        Fitted(failure, log).write(job.output)
    else:
        Fitted(None, log, dict.fromkeys(lacking, failure)).write(job.output)


def _crash(exit_code: int) -> str:
    if exit_code == -signal.SIGKILL:
        return "Its process was killed (SIGKILL), most likely for lack of memory."
    if exit_code < 0:
        return f"Its process crashed: {signal.strsignal(-exit_code)} (signal {-exit_code})."
    return f"Its process ended early, with exit code {exit_code}."
