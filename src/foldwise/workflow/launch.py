"""Running Snakemake on a frozen plan, in this process, so that it cannot outlive the command."""

import gc
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, suppress
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path

from foldwise.errors import InputError
from foldwise.plan.code import version
from foldwise.plan.frozen import Run
from foldwise.plan.job import is_out_of_space
from foldwise.workflow.location import PROFILES, SNAKEFILE
from foldwise.workflow.warm import SERVER, stop_on_signals

_CLUSTER_FLAGS = ("--executor", "-e", "--profile")


@dataclass(frozen=True)
class Execution:
    """Where and how the jobs run. None of this changes a result."""

    cores: int
    profile: str | None = None
    account: str | None = None
    partition: str | None = None
    jobs: int | None = None
    arguments: Sequence[str] = ()  # passed on to Snakemake

    @property
    def on_cluster(self) -> bool:
        flags = [argument.partition("=")[0] for argument in self.arguments]
        return bool(self.profile) or any(flag in _CLUSTER_FLAGS for flag in flags)

    def check(self) -> None:
        if self.profile == "slurm" and not version("snakemake-executor-plugin-slurm"):
            raise InputError("--profile slurm needs: pip install snakemake-executor-plugin-slurm")
        if not self.on_cluster and (self.account or self.partition or self.jobs):
            raise InputError("--account, --partition and --jobs need --profile slurm.")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@dataclass
class Ending(logging.Filter):
    """How Snakemake ended. As a filter on its logger, it sees each error as it is told."""

    is_well: bool = False
    is_out_of_space: bool = False
    errors: list[str] = field(default_factory=list)

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            self.errors.append(record.getMessage())
            self.is_out_of_space |= is_out_of_space(sys.exception() or Exception())
        return True


def run_snakemake(run: Run, execution: Execution, *, show_output: bool) -> Ending:
    """Raises KeyboardInterrupt after Ctrl-C."""
    stop_on_signals()
    gc.disable()  # imports make no garbage, and looking for it costs a fifth of their time
    from snakemake.cli import args_to_api, parse_args
    from snakemake.logging import logger

    gc.freeze()
    gc.enable()
    try:
        with redirect_stderr(StringIO()) as told:
            parser, arguments = parse_args(_arguments(run, execution))
    except (SystemExit, Exception) as error:
        reason = (
            told.getvalue().splitlines()[-1:] if isinstance(error, SystemExit) else [str(error)]
        )
        raise InputError("Snakemake refused its arguments.", *reason) from error
    if not execution.on_cluster:
        arguments.max_jobs_per_timespan = None  # its timer would hold up the exit for a second
    ending, working_folder = Ending(), Path.cwd()
    logger.filters.append(ending)
    with _output_to(None if show_output else run.folder.snakemake_log):
        try:
            ending.is_well = args_to_api(arguments, parser)
        except Exception as error:
            logger.error(str(error))
        finally:
            os.chdir(working_folder)
            SERVER.stop()
    if SERVER.was_interrupted:
        raise KeyboardInterrupt
    return ending


def _arguments(run: Run, execution: Execution) -> list[str]:
    from foldwise.workflow.attach import LAUNCHED_KEY

    arguments = [f"--snakefile={SNAKEFILE}", f"--directory={run.folder.out}"]
    arguments += [f"--workflow-profile={PROFILES / 'default'}"]
    arguments += ["--config", f"{LAUNCHED_KEY}=run-{run.plan.id}"]
    if profile := execution.profile:
        arguments.append(f"--profile={PROFILES / profile if profile == 'slurm' else profile}")
    placed = {"slurm_account": execution.account, "slurm_partition": execution.partition}
    if resources := [f"{name}={value!r}" for name, value in placed.items() if value]:
        arguments += ["--default-resources", *resources]
    if execution.jobs:
        arguments.append(f"--jobs={execution.jobs}")
    cores = "--local-cores" if execution.on_cluster else "--cores"
    return [*arguments, f"{cores}={execution.cores}", *execution.arguments]


@contextmanager
def _output_to(path: Path | None) -> Iterator[None]:
    """By file descriptor, so that the output of Snakemake's own subprocesses goes there too."""
    if path is None:
        yield
        return
    streams = {1: sys.stdout, 2: sys.stderr}
    saved = {number: os.dup(number) for number in streams}
    with path.open("wb") as log:
        for number, stream in streams.items():
            stream.flush()
            os.dup2(log.fileno(), number)
    try:
        yield
    finally:
        for number, stream in streams.items():
            with suppress(OSError):  # the disk may be full
                stream.flush()
            os.dup2(saved[number], number)
            os.close(saved[number])
