"""A pool whose workers are new Python processes. Each imports the libraries for itself."""

import atexit
import math
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from subprocess import Popen, TimeoutExpired
from typing import Any

from foldwise.workflow.processes.pool import SECONDS_TO_STOP, Pool, PoolStopped, Worker, WorkerDied
from foldwise.workflow.processes.serving import import_modules, serve_calls

if sys.platform == "win32":
    from foldwise.workflow.processes import windows
    from foldwise.workflow.processes.windows import JobObjects as Janitor
else:
    from foldwise.workflow.processes.janitor import Janitor

_SECONDS_BETWEEN_LOOKS = 0.1


class _Spawned(Worker):
    def __init__(self, pool: "SpawnPool", connection: Connection, process: Popen[bytes]) -> None:
        super().__init__(connection)
        self._pool, self._process = pool, process
        self._group: int | None = None  # known once the process has answered
        self._modules: set[str] = set()

    def wait(self, seconds: float | None) -> bool:
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        # The pipe would not show the process's death while a process that it forked lives on.
        with suppress(OSError):
            while self._process.poll() is None:
                left = max(0, deadline - time.monotonic())
                if self.connection.poll(min(left, _SECONDS_BETWEEN_LOOKS)):
                    break
                if not left:
                    return False
        return True

    def exit_code(self) -> int:
        return self._process.wait()

    def load(self, modules: Sequence[str]) -> bool:
        if not self._modules.issuperset(modules):
            self.send(f"{__name__}:load_modules", [modules])
            try:
                group = self.answer()
            except WorkerDied as death:  # no job has started, so none is to blame
                raise PoolStopped(self._pool.errors or str(death)) from death
            if self._group is None:
                self._group = group
                self._pool.janitor.watch(group)
            self._modules.update(modules)
        return True

    def stop(self) -> None:
        self.is_stopped = True
        if self._group is None:
            self._process.kill()
        else:
            self._pool.janitor.end(self._group)

    def close(self) -> None:
        self.stop()
        self.connection.close()
        self.join()

    def join(self) -> None:
        with suppress(TimeoutExpired):
            self._process.wait(SECONDS_TO_STOP)


class SpawnPool(Pool):
    starts_workers_quickly = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.janitor = Janitor()
        atexit.register(self.stop)

    def start(self, preload: Sequence[str] = (), workers: int = 1) -> None:
        with self._lock:
            self._idle = [worker for worker in self._idle if not worker.wait(0)]
            while len(self._idle) < workers and not self._is_stopped:
                self._idle.insert(0, self._new_worker(preload))

    def _new_worker(self, modules: Sequence[str]) -> Worker:
        ours, theirs = Pipe()
        with self._lock, theirs:
            handle = theirs.fileno()
            options: dict[str, Any] = {"pass_fds": [handle], "start_new_session": True}
            if sys.platform == "win32":
                options = windows.popen_options(handle, self._is_detached)
            process = self._run_main(__name__, [str(handle), *modules], **options)
        return _Spawned(self, ours, process)

    def _shut_down(self, workers: list[Worker], wait: bool) -> None:
        self.janitor.close()
        for worker in workers:
            if isinstance(worker, _Spawned):
                worker.join()


def load_modules(modules: Sequence[str]) -> int:
    """Import them, and return the id by which the janitor knows this process."""
    import_modules(modules)
    # On Windows, a virtual environment's python.exe only starts the real one.
    return os.getpid() if sys.platform == "win32" else os.getpgrp()


def main() -> None:
    handle, preload = int(sys.argv[1]), sys.argv[2:]
    if sys.platform == "win32":
        connection = windows.inherited_connection(handle)
    else:
        os.set_inheritable(handle, False)
        connection = Connection(handle)
    with suppress(ConnectionError):
        while preload and not connection.poll():
            import_modules([preload.pop(0)])
    serve_calls(connection)
