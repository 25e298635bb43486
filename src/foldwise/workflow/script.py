"""Running rules' scripts inside a fork."""

import importlib
import os
import runpy
import sys
import traceback
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from foldwise.errors import InputError
from foldwise.plan.job import Job, is_out_of_space
from foldwise.plan.job_fits import folder_of
from foldwise.plan.outcomes import Outcome
from foldwise.plan.progress import start_counting
from foldwise.plan.user_code.fingerprint import METRICS, UserCode
from foldwise.plan.user_code.loaded import Recorder
from foldwise.workflow.location import SCRIPTS

_FITTING_SCRIPTS = ("fit_model", "fit_final_model", "finalize_model")


class Step(NamedTuple):
    script: str
    job: Job


@dataclass(frozen=True)
class JobError(Outcome):
    """Why a script did not finish."""

    problems: Sequence[str]
    is_bad_input: bool = False


def run_steps(steps: Sequence[Step]) -> JobError | None:
    """Several steps share a process only if none of them fits a model of the user's own."""
    for step in steps:
        script, job = step
        try:
            _open_log(job)
            if step is steps[0]:
                _enter(step)
            if script == "fit_model":
                start_counting(job.output)
            with warnings.catch_warnings():  # which forgets those that an earlier step has shown
                runpy.run_path(str(SCRIPTS / f"{script}.py"))["main"](job)
        except InputError as error:
            return JobError(error.problems, is_bad_input=True)
        except Exception as error:
            if is_out_of_space(error):
                return JobError([out_of_space_message(job.out)])
            traceback.print_exc()
            return JobError(
                [f"{script} stopped with {type(error).__name__}: {error} See {job.log}"]
            )
    return None


def keep_running_steps(descriptor: int) -> None:
    """For `Workers`: run each list of steps that arrives."""
    with Connection(descriptor) as channel, suppress(EOFError):
        while True:
            channel.send(run_steps(channel.recv()))


def out_of_space_message(out: Path) -> str:
    return f"There is no space left for {out}. Free some, then run the same command again."


def _open_log(job: Job) -> None:
    job.log.parent.mkdir(parents=True, exist_ok=True)
    with job.log.open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)


def _enter(step: Step) -> None:
    plan = step.job.run.plan
    os.chdir(plan.working_folder)
    if any(code.is_foreign for code in plan.user_code.values()):
        _watch_users_code(step)


def _watch_users_code(step: Step) -> None:
    job, plan = step.job, step.job.run.plan
    if step.script in _FITTING_SCRIPTS and job.model:
        if plan.user_code[job.model].is_foreign:
            Recorder(job.out, folder_of(job), plan.user_code[job.model]).install()
    else:
        files = {path: found for c in plan.user_code.values() for path, found in c.files.items()}
        known = UserCode(files=files, versions=plan.user_code[METRICS].versions)
        notes_metrics = step.script != "check_inputs" and plan.user_code[METRICS].is_foreign
        Recorder(job.out, job.run.path if notes_metrics else None, known).install()
    sys.path[:0] = plan.config.python_path
    importlib.invalidate_caches()  # the server may be older than the user's files
