"""Runs for a Python program, in two processes that stay warm between its calls.

Snakemake takes over the working folder and the signals, so each run has a fork of the first. The
second is the jobs' fork server. Both end when the program does, however it ends.
"""

import importlib
import os
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foldwise.config.run import Config
from foldwise.errors import InputError
from foldwise.files import read_json
from foldwise.libraries import is_installed
from foldwise.plan.frozen import Run
from foldwise.plan.progress import Progress, Tracker
from foldwise.store.folder import Folder
from foldwise.workflow import preload
from foldwise.workflow.course import RunStopped, conduct
from foldwise.workflow.launch import Execution
from foldwise.workflow.script import JobError
from foldwise.workflow.warm import SERVER, Died, ForkServer, Interrupted

_LAUNCHER_MODULES = ["foldwise.workflow.launcher_warmup"]
_SECONDS_BETWEEN_LOOKS = 0.2


@dataclass(frozen=True)
class _Residents:
    setting: list[Any]
    launcher: ForkServer
    jobs: ForkServer


_residents: _Residents | None = None
_replacing = threading.Lock()


def warm_up() -> None:
    """Start the processes, without waiting for them."""
    _current()


def carry_out(
    config: Config,
    *,
    cores: int | None = None,
    profile: str | None = None,
    arguments: Sequence[str] = (),
    on_progress: Callable[[Progress], None] | None = None,
) -> None:
    """Raises InputError or RuntimeError. An interrupt stops the run, and its fits are kept."""
    if cores is not None and (not isinstance(cores, int) or cores < 1):
        raise InputError(f"`cores` must be a whole number from 1, not {cores!r}.")
    residents, folder = _current(), Folder(Path(str(config.out)))
    execution = Execution(cores, profile, arguments=[str(argument) for argument in arguments])
    warned: set[str] = set()

    def warn(messages: Iterable[str]) -> None:
        for message in sorted(set(messages) - warned):
            warned.add(message)
            warnings.warn(message, stacklevel=4)

    warn(execution.ignored_resources(config))
    is_watched = on_progress or not execution.is_plain
    before, tracker, pause = _latest(folder), None, _SECONDS_BETWEEN_LOOKS
    try:
        with residents.launcher.call(
            f"{__name__}.in_fork",
            [config, execution, str(Path.cwd())],
            _LAUNCHER_MODULES,
            [residents.jobs.start().fileno()],
        ) as call:
            while is_watched and not call.connection.poll(pause):
                if tracker is None and (latest := _latest(folder)) and latest != before:
                    tracker = Tracker(Run.load(folder, latest))
                started = time.monotonic()
                progress = tracker.look() if tracker else Progress("Reading", [])
                pause = max(_SECONDS_BETWEEN_LOOKS, 20 * (time.monotonic() - started))
                warn(progress.waits)
                if on_progress:
                    on_progress(progress)
            fault = call.answer()
    except (Died, Interrupted) as error:
        told = residents.launcher.errors
        raise RuntimeError(f"The run's process ended early. {told}".strip()) from error
    if fault and fault.is_bad_input:
        raise InputError(*fault.problems)
    if fault:
        raise RuntimeError("\n".join([*fault.problems, residents.jobs.errors]).strip())


def in_fork(config: Config, execution: Execution, folder: str, server: int) -> JobError | None:
    os.chdir(folder)
    importlib.invalidate_caches()
    SERVER.adopt(server)
    try:
        conduct(config, execution)
    except InputError as error:
        return JobError(error.problems, is_bad_input=True)
    except RunStopped as error:
        return JobError([str(error)])
    except KeyboardInterrupt:
        return JobError(["The run was interrupted. The same call resumes it."])
    except Exception:
        return JobError([traceback.format_exc()])
    return None


def _current() -> _Residents:
    """Started anew once they would differ from a new process, as after `pip install`."""
    global _residents
    search_path = [str(Path(entry).absolute()) for entry in sys.path if entry]
    libraries = [path for path in map(Path, search_path) if is_installed(path) and path.exists()]
    own = Path(__file__).parent.parent.rglob("*.py")
    setting = [os.getpid(), dict(os.environ), search_path]
    setting += [path.stat().st_mtime_ns for path in (*libraries, *own)]
    with _replacing:
        old = _residents
        if old and old.setting == setting and not (old.launcher.has_ended or old.jobs.has_ended):
            return old
        if old and not old.launcher.calls:  # else another thread's run is using them
            old.launcher.stop(wait=False)
            old.jobs.stop(wait=False)
        variables = {"PYTHONPATH": os.pathsep.join(search_path)}
        # A notebook's interrupt goes to the kernel's whole process group.
        launcher, jobs = (ForkServer(variables=variables, is_detached=True) for _ in range(2))
        jobs.start(preload.for_any_run())
        launcher.start(_LAUNCHER_MODULES)
        _residents = _Residents(setting, launcher, jobs)
        return _residents


def _latest(folder: Folder) -> str | None:
    with suppress(OSError, ValueError):
        return str(read_json(folder.latest_plan))
    return None
