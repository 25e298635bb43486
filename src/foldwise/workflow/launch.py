"""Running Snakemake on a frozen plan, in this process, so that it cannot outlive the command."""

import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from foldwise.errors import InputError
from foldwise.plan.code import version
from foldwise.plan.frozen import Run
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


def run_snakemake(run: Run, execution: Execution, *, show_output: bool) -> bool:
    """Whether Snakemake ended well. Raises KeyboardInterrupt after Ctrl-C."""
    stop_on_signals()
    gc.disable()  # imports make no garbage, and looking for it costs a fifth of their time
    from snakemake.cli import main

    gc.freeze()
    gc.enable()
    status, working_folder = None, Path.cwd()
    with _output_to(None if show_output else run.folder.snakemake_log):
        try:
            main(_arguments(run, execution))
        except SystemExit as ending:
            status = ending.code
        finally:
            os.chdir(working_folder)
            SERVER.stop()
    if SERVER.was_interrupted:
        raise KeyboardInterrupt
    return not status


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
