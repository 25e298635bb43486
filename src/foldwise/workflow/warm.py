"""The caller's side of the fork server."""

import atexit
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from foldwise.plan.job import Job
from foldwise.workflow.script import JobError

# Libraries start with one thread, which also makes forking safe. A job raises that to its own.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_SECONDS_TO_STOP = 10


class Interrupted(Exception):
    """The server stopped while a job was running. The message is its error output."""


class ForkServer:
    def __init__(self) -> None:
        self.was_interrupted = False
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._control: socket.socket | None = None
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115  (open for as long as the server)

    def start(self, preload: Sequence[str] = ()) -> socket.socket:
        """Start the server unless it runs. It imports `preload` whenever no job is waiting."""
        with self._lock:
            if self._control is None:
                self._control, theirs = socket.socketpair()
                command = [sys.executable, "-P", "-u", "-m", "foldwise.workflow.server"]
                with theirs:
                    self._process = subprocess.Popen(
                        [*command, str(theirs.fileno()), *preload],
                        pass_fds=[theirs.fileno()],
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.DEVNULL,
                        stderr=self._errors,
                        env=os.environ | _ONE_THREAD | {"PYTHONHASHSEED": "0"},
                    )
                atexit.register(self.stop)
            return self._control

    def run(
        self, script: Path, job: Job, modules: Sequence[str], seconds: float | None = None
    ) -> JobError | int | None:
        """None if the script ended well, else its fault or the exit code of its process."""
        ours, theirs = socket.socketpair()
        with Connection(ours.detach()) as connection:
            try:
                with self._lock, theirs:
                    socket.send_fds(self.start(), [b"j"], [theirs.fileno()])
                connection.send((modules, script, job))
                connection.recv()  # the job has started, so its time counts from here
                if not connection.poll(seconds):
                    raise TimeoutError
                return connection.recv()
            except TimeoutError:
                raise
            except (EOFError, OSError) as error:
                errors = os.pread(self._errors.fileno(), 2**16, 0)
                raise Interrupted(errors.decode(errors="replace")) from error

    def stop(self) -> None:
        """End the server and its jobs."""
        if self._control and self._process:
            self._control.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_STOP)


SERVER = ForkServer()


def stop_on_signals() -> None:
    """End the jobs at once on Ctrl-C or `kill`. Snakemake alone would wait for them."""

    def interrupt(*_: object) -> None:
        SERVER.was_interrupted = True
        SERVER.stop()
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
