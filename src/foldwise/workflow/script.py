"""Running a rule's script inside its own process."""

import os
import runpy
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path

from foldwise.errors import InputError
from foldwise.plan.job import Job, is_out_of_space
from foldwise.workflow.own_source import import_from_source


@dataclass(frozen=True)
class JobError:
    """Why a script did not finish."""

    problems: tuple[str, ...]
    is_bad_input: bool = False


def run_script(script: Path, job: Job) -> JobError | None:
    try:
        _enter(job)
        runpy.run_path(str(script))["main"](job)
    except InputError as error:
        return JobError(error.problems, is_bad_input=True)
    except Exception as error:
        if is_out_of_space(error):
            return JobError((out_of_space_message(job.out),))
        traceback.print_exc()
        return JobError(
            (f"{script.stem} stopped with {type(error).__name__}: {error} See {job.log}",)
        )
    return None


def out_of_space_message(out: Path) -> str:
    return f"There is no space left for {out}. Free some, then run the same command again."


def _enter(job: Job) -> None:
    job.log.parent.mkdir(parents=True, exist_ok=True)
    with job.log.open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    os.chdir(job.run.plan.working_folder)
    sys.path[:0] = job.run.config.python_path
    import_from_source({path for code in job.run.plan.user_code.values() for path in code.names})
