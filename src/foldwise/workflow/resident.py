"""Runs for a Python program, from a launcher process that is kept warm between its calls.

Snakemake takes over the working folder and the signals, so each run has a worker of its own.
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
from pathlib import Path
from typing import Any

from foldwise.config.run import Config
from foldwise.errors import InputError
from foldwise.files import read_json
from foldwise.libraries import is_installed
from foldwise.plan.frozen import Run
from foldwise.plan.progress import Progress, Tracker
from foldwise.store.folder import Folder
from foldwise.workflow import driver
from foldwise.workflow.execute import JobError
from foldwise.workflow.launch import Execution
from foldwise.workflow.pools import new_pool, stop_pools
from foldwise.workflow.processes.pool import Pool, PoolStopped, WorkerDied

_LAUNCHER_MODULES = ["foldwise.workflow.pool_warmup", "foldwise.workflow.launcher_warmup"]
_SECONDS_BETWEEN_LOOKS = 0.2

_launchers: Pool | None = None
_started_with: list[Any] = []
_replacing = threading.Lock()


def warm_up() -> Pool:
    """Start the launchers without waiting for them; anew after a change such as `pip install`."""
    global _launchers, _started_with
    search_path = [str(Path(entry).absolute()) for entry in sys.path if entry]
    libraries = [path for path in map(Path, search_path) if is_installed(path) and path.exists()]
    own = Path(__file__).parent.parent.rglob("*.py")
    state = [os.getpid(), dict(os.environ), search_path]
    state += [path.stat().st_mtime_ns for path in (*libraries, *own)]
    with _replacing:
        if _launchers is None or state != _started_with:
            old, variables = _launchers, {"PYTHONPATH": os.pathsep.join(search_path)}
            # A notebook's interrupt goes to the kernel's whole process group.
            _launchers, _started_with = new_pool(variables=variables, is_detached=True), state
            if old and not old.is_busy:  # else another thread's run is using it
                old.stop(wait=False)
        _launchers.start(_LAUNCHER_MODULES)
        return _launchers


def run_workflow(
    config: Config,
    *,
    cores: int | None = None,
    profile: str | None = None,
    arguments: Sequence[str] = (),
    on_progress: Callable[[Progress], None] | None = None,
) -> None:
    """Run and publish. Raises InputError or RuntimeError. An interrupt keeps the finished fits."""
    if cores is not None and (not isinstance(cores, int) or cores < 1):
        raise InputError(f"`cores` must be a whole number from 1, not {cores!r}.")
    launchers, folder = warm_up(), Folder(Path(str(config.out)))
    execution = Execution(cores, profile, arguments=[str(argument) for argument in arguments])
    warned: set[str] = set()

    def warn(messages: Iterable[str]) -> None:
        for message in sorted(set(messages) - warned):
            warned.add(message)
            warnings.warn(message, stacklevel=4)

    warn(execution.ignored_resources(config))
    is_watched = on_progress or not execution.is_plain
    before, tracker, pause = _latest_run(folder), None, _SECONDS_BETWEEN_LOOKS
    try:
        with launchers.call(
            f"{__name__}:run_in_launcher", [config, execution, str(Path.cwd())], _LAUNCHER_MODULES
        ) as launcher:
            while is_watched and not launcher.wait(pause):
                if tracker is None and (latest := _latest_run(folder)) and latest != before:
                    tracker = Tracker(Run.load(folder, latest))
                started = time.monotonic()
                progress = tracker.look() if tracker else Progress("Reading", [])
                pause = max(_SECONDS_BETWEEN_LOOKS, 20 * (time.monotonic() - started))
                warn(progress.waits)
                if on_progress:
                    on_progress(progress)
            error = launcher.answer()
    except (WorkerDied, PoolStopped) as cause:
        raise RuntimeError(f"The run's process ended early. {launchers.errors}".strip()) from cause
    launchers.start(_LAUNCHER_MODULES)  # for the next call
    if error and error.is_bad_input:
        raise InputError(*error.problems)
    if error:
        raise RuntimeError("\n".join(error.problems).strip())


def run_in_launcher(config: Config, execution: Execution, folder: str) -> JobError | None:
    os.chdir(folder)
    importlib.invalidate_caches()
    try:
        driver.run_workflow(config, execution)
    except InputError as error:
        return JobError(error.problems, is_bad_input=True)
    except driver.RunStopped as error:
        return JobError([str(error)])
    except KeyboardInterrupt:
        return JobError(["The run was interrupted. The same call resumes it."])
    except Exception:
        return JobError([traceback.format_exc()])
    finally:
        stop_pools()
    return None


def _latest_run(folder: Folder) -> str | None:
    with suppress(OSError, ValueError):
        return str(read_json(folder.latest_plan))
    return None
