"""The pools that run this process's jobs: one for each Python environment."""

import os
import signal
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

from foldwise.errors import InputError
from foldwise.plan.environment import python_of
from foldwise.workflow.processes.pool import Pool

START_METHOD = "FOLDWISE_START_METHOD"
INTERRUPTED = threading.Event()
_pools: dict[str | None, Pool] = {}
_lock = threading.Lock()


def new_pool(
    python: str = sys.executable, variables: Mapping[str, str] = {}, *, is_detached: bool = False
) -> Pool:
    """Only Linux forks: Windows cannot, and on macOS that is unsafe once NumPy is loaded."""
    methods = ("fork", "spawn") if sys.platform == "linux" else ("spawn",)
    method = os.environ.get(START_METHOD) or methods[0]
    if method not in methods:
        raise InputError(f"{START_METHOD} must be {' or '.join(methods)} here, not {method!r}.")
    if method == "fork":
        from foldwise.workflow.processes.forked import ForkPool

        return ForkPool(python, variables, is_detached=is_detached)
    from foldwise.workflow.processes.spawned import SpawnPool

    return SpawnPool(python, variables, is_detached=is_detached)


def job_pool(environment: str | None = None) -> Pool:
    """Return the pool of the environment in this folder, or else of this process's own."""
    with _lock:
        if environment not in _pools:
            _pools[environment] = _pool_in(Path(environment)) if environment else new_pool()
        return _pools[environment]


def stop_pools() -> None:
    for pool in list(_pools.values()):
        pool.stop()


def stop_on_signals() -> None:
    """End the jobs at once on Ctrl-C or `kill`. Snakemake alone would wait for them."""

    def handler(*_: object) -> None:
        _interrupt()
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)
    if sys.platform == "win32":
        from foldwise.workflow.processes.windows import on_ctrl_c

        on_ctrl_c(_interrupt)


def _interrupt() -> None:
    INTERRUPTED.set()
    stop_pools()


def _pool_in(environment: Path) -> Pool:
    programs = ("", "Library/bin", "Scripts") if sys.platform == "win32" else ("bin",)
    search_path = [*(str(environment / name) for name in programs), os.environ.get("PATH", "")]
    is_conda = (environment / "conda-meta").is_dir()
    variables = {
        "PATH": os.pathsep.join(search_path),
        "CONDA_PREFIX" if is_conda else "VIRTUAL_ENV": str(environment),
        "PYTHONPATH": "",  # no package of the main environment is to replace one of its own
        "PYTHONNOUSERSITE": "1",
    }
    return new_pool(str(python_of(environment)), variables)
