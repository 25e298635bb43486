"""Running Snakemake on a plan, in this process, so that it cannot outlive the command."""

import gc
import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from io import StringIO
from pathlib import Path

import yaml

from foldwise.config.run import Config
from foldwise.errors import InputError
from foldwise.libraries import version
from foldwise.plan.frozen import Run
from foldwise.plan.job import is_out_of_space
from foldwise.wording import listed
from foldwise.workflow.location import PROFILES, SNAKEFILE
from foldwise.workflow.pools import INTERRUPTED, stop_on_signals, stop_pools

# With any of these options, Snakemake runs no job.
_SHOWING = (
    "dryrun", "summary", "detailed_summary", "dag", "rulegraph", "filegraph", "d3dag", "lint",
    "list_rules", "list_target_rules", "list_changes", "list_untracked", "print_compilation",
)  # fmt: skip


@dataclass(frozen=True)
class Execution:
    """Where and how the jobs run. None of this changes a result."""

    cores: int | None = None
    profile: str | None = None
    account: str | None = None
    partition: str | None = None
    jobs: int | None = None
    arguments: Sequence[str] = ()  # passed on to Snakemake

    @cached_property
    def on_cluster(self) -> bool:
        if self.is_plain:
            return False
        from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

        executor = self.options.executor or "local"
        return not ExecutorPluginRegistry().get_plugin(executor).common_settings.local_exec

    @cached_property
    def local_cores(self) -> int:
        if self.cores or self.is_plain:
            return self.cores or usable_cores()
        if self.on_cluster:
            return min(self.options.local_cores, usable_cores())
        given = self.options.cores or self.options.jobs
        return given if given and given < sys.maxsize else usable_cores()

    @property
    def only_shows(self) -> bool:
        if not self.arguments:
            return False
        options = self.options
        is_reporting = (options.report or options.reporter) and not options.report_after_run
        return bool(is_reporting) or any(getattr(options, name) for name in _SHOWING)

    @property
    def options(self) -> Namespace:
        """As Snakemake reads them from the arguments and profiles."""
        return self.parsed[1]

    @cached_property
    def parsed(self) -> tuple[ArgumentParser, Namespace]:
        is_named = self.profile == "slurm"
        parsed = (_parse_once if self.is_plain else _parse)(tuple(self._arguments(is_named)))
        if parsed[1].executor == "slurm" and not is_named:  # only Snakemake can read a profile
            return _parse(tuple(self._arguments(on_slurm=True)))
        return parsed

    def check(self) -> None:
        if self.profile == "slurm" and not version("snakemake-executor-plugin-slurm"):
            raise InputError("--profile slurm needs: pip install snakemake-executor-plugin-slurm")
        if (self.account or self.partition or self.jobs) and not self.on_cluster:
            raise InputError(
                "--account, --partition and --jobs need --profile slurm, or another profile "
                "whose executor is a cluster."
            )

    def ignored_resources(self, config: Config) -> Iterator[str]:
        """A warning for each resource that a model sets and the executor may pass over."""
        for key, resource in (("gpus", "gpu"), ("mem_mb", "mem_mb")):
            models = [name for name, m in config.models.items() if getattr(m.resources, key)]
            if not models:
                continue
            subject = f"resources.{key} of {listed(models)}"
            if not self.on_cluster:
                if self.is_plain or resource not in (self.options.resources or ()):
                    yield (
                        f"{subject} is ignored, since it is a request to a cluster. To limit the "
                        f"jobs that run here at once, give Snakemake --resources {resource}=N."
                    )
            elif self.options.executor != "slurm":
                yield (
                    f"{subject} reaches the executor {self.options.executor} as the resource "
                    f"`{resource}`, and is ignored unless its plugin or submit command reads that."
                )

    @property
    def is_plain(self) -> bool:
        """Known without the time that importing Snakemake takes."""
        return not (self.profile or self.arguments or os.environ.get("SNAKEMAKE_PROFILE"))

    def _arguments(self, on_slurm: bool) -> list[str]:
        """A later profile wins, so a site's comes after foldwise's own."""
        arguments = [f"--snakefile={SNAKEFILE}", "--workflow-profile=none"]
        arguments += [f"--jobs={self.jobs}"] if self.jobs else []
        if self.is_plain:  # with a profile, Snakemake builds its slow parser twice
            usual = yaml.safe_load((PROFILES / "default" / "config.yaml").read_text()).items()
            return arguments + [f"--{key}" + ("" if on is True else f"={on}") for key, on in usual]
        site = os.environ.get("SNAKEMAKE_PROFILE")
        if any(argument.partition("=")[0] == "--profile" for argument in self.arguments):
            site = None
        own = [PROFILES / "default", *([PROFILES / "slurm"] if on_slurm else [])]
        chosen = site if self.profile in (None, "slurm") else self.profile
        arguments += [f"--profile={path}" for path in (*own, chosen) if path and path != "none"]
        arguments += ["--executor=slurm"] if self.profile == "slurm" else []
        return [*arguments, *self.arguments]


@dataclass
class SnakemakeResult(logging.Filter):
    """How Snakemake ended. As a filter on its logger, it sees each error as it is logged."""

    succeeded: bool = False
    is_out_of_space: bool = False
    errors: list[str] = field(default_factory=list)

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            self.errors.append(record.getMessage())
            self.is_out_of_space |= is_out_of_space(sys.exception() or Exception())
        return True


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_snakemake(run: Run, execution: Execution, *, show_output: bool) -> SnakemakeResult:
    """Raises KeyboardInterrupt after Ctrl-C."""
    stop_on_signals()
    options = _options_for(run, execution)
    from snakemake.cli import args_to_api
    from snakemake.logging import logger

    result, working_folder = SnakemakeResult(), Path.cwd()
    logger.filters.append(result)
    with _output_to(None if show_output else run.folder.snakemake_log):
        try:
            result.succeeded = args_to_api(options, execution.parsed[0])
        except Exception as error:
            logger.error(str(error))
        finally:
            os.chdir(working_folder)
            stop_pools()
    if INTERRUPTED.is_set():
        raise KeyboardInterrupt
    return result


def _parse(arguments: tuple[str, ...]) -> tuple[ArgumentParser, Namespace]:
    gc.disable()  # imports make no garbage, and looking for it costs a fifth of their time
    from snakemake.cli import parse_args

    gc.freeze()
    gc.enable()
    try:
        with redirect_stderr(StringIO()) as printed:
            return parse_args(list(arguments))
    except SystemExit as stop:
        if not stop.code:  # --help
            raise
        last = printed.getvalue().splitlines()[-1:]
        raise InputError("Snakemake refused its arguments.", *last) from None
    except Exception as error:
        raise InputError("Snakemake refused its arguments.", str(error)) from error


_parse_once = cache(_parse)  # the forks of a resident launcher inherit it


def _options_for(run: Run, execution: Execution) -> Namespace:
    options, cores = execution.options, execution.local_cores
    from snakemake.resources import Resources

    from foldwise.workflow.attach import LAUNCHED, LAUNCHED_KEY

    LAUNCHED[run.plan.id] = run
    options.directory = run.folder.out
    options.report = options.report and Path(options.report).absolute()
    options.config = [*(options.config or []), f"{LAUNCHED_KEY}=run-{run.plan.id}"]
    if execution.on_cluster:
        options.local_cores = cores
    else:
        options.cores, options.jobs = cores, None
        options.max_jobs_per_timespan = None  # its timer would hold up the exit for a second
    placed = {"slurm_account": execution.account, "slurm_partition": execution.partition}
    if given := [f"{name}={value!r}" for name, value in placed.items() if value]:
        # As an argument, they would replace all the default resources of a site's profile.
        options.default_resources = options.default_resources or Resources.default("full")
        options.default_resources.update(Resources.parse(given, allow_expressions=True))
    return options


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
    if sys.platform == "win32":  # the streams of its console can write to nothing else
        sys.stdout = sys.stderr = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)
    try:
        yield
    finally:
        sys.stdout, sys.stderr = streams.values()
        for number, stream in streams.items():
            with suppress(OSError):  # the disk may be full
                stream.flush()
            os.dup2(saved[number], number)
            os.close(saved[number])
