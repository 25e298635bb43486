"""The caller's side of the fork server."""

import atexit
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any, Self

from foldwise.workflow.janitor import GRACE_SECONDS

# Libraries start with one thread, which also makes forking safe. A job raises that to its own.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_SECONDS_TO_STOP = GRACE_SECONDS + 7
# This very foldwise, and nothing that lies beside it: the Python may be another environment's.
_START = """
import importlib.util, sys
spec = importlib.util.spec_from_file_location("foldwise", sys.argv.pop(1))
sys.modules["foldwise"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["foldwise"])
from foldwise.workflow.server import main
main()
"""


class Interrupted(Exception):
    """The server stopped during a call. The message is its error output."""


class Died(Exception):
    """The fork ended without an answer."""

    def __init__(self, exit_code: int) -> None:
        self.exit_code = exit_code


class Call:
    """A function at work in a fork. Leaving the block ends the fork, and waits for that."""

    def __init__(self, server: "ForkServer", connection: Connection) -> None:
        self._server, self.connection = server, connection
        self._is_over = False

    def answer(self, seconds: float | None = None) -> Any:
        """Raises TimeoutError, Died or Interrupted."""
        if not self.connection.poll(seconds):
            raise TimeoutError
        self._is_over = True
        try:
            answer = self.connection.recv()
        except (EOFError, OSError) as error:
            raise Interrupted(self._server.errors) from error
        if isinstance(answer, int):
            raise Interrupted("") if self._server.is_stopping else Died(answer)
        with suppress(OSError):
            self.connection.send("answered")
        return answer[0]

    def stop(self) -> None:
        with suppress(OSError):
            self.connection.send("stop")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.connection:
            self._server.calls.discard(self)
            if not self._is_over:
                self.stop()
                self.connection.poll(_SECONDS_TO_STOP)


class ForkServer:
    def __init__(
        self,
        python: str = sys.executable,
        variables: Mapping[str, str] = {},
        *,
        is_detached: bool = False,
    ) -> None:
        self.is_stopping = False
        self.calls: set[Call] = set()
        self._python, self._variables, self._is_detached = python, variables, is_detached
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._control: socket.socket | None = None
        self._errors: IO[bytes] | None = None

    def start(self, preload: Sequence[str] = ()) -> socket.socket:
        """Start the server unless it runs. It imports `preload` whenever no call is waiting."""
        with self._lock:
            if self._control is None:
                self._control, theirs = socket.socketpair()
                self._errors = tempfile.TemporaryFile()  # noqa: SIM115
                package = Path(__file__).parent.parent / "__init__.py"
                command = [self._python, "-P", "-u", "-c", _START, str(package)]
                with theirs:
                    self._process = subprocess.Popen(
                        [*command, str(theirs.fileno()), *preload],
                        pass_fds=[theirs.fileno()],
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.DEVNULL,
                        stderr=self._errors,
                        start_new_session=self._is_detached,
                        env={**os.environ, **_ONE_THREAD, "PYTHONHASHSEED": "0", **self._variables},
                    )
                atexit.register(self.stop, wait=not self._is_detached)
            return self._control

    def adopt(self, descriptor: int) -> None:
        """Use a server that another process started and keeps."""
        self._control = socket.socket(fileno=descriptor)

    @property
    def has_ended(self) -> bool:
        return self._process is not None and self._process.poll() is not None

    @property
    def errors(self) -> str:
        written = os.pread(self._errors.fileno(), 2**16, 0) if self._errors else b""
        return written.decode(errors="replace")

    def call(
        self,
        function: str,
        arguments: Sequence[Any],
        modules: Sequence[str] = (),
        descriptors: Sequence[int] = (),
    ) -> Call:
        """Returns once the fork has started, after the server has imported `modules`."""
        ours, theirs = socket.socketpair()
        call = Call(self, Connection(ours.detach()))
        try:
            with self._lock, theirs:
                socket.send_fds(self.start(), [b"j"], [theirs.fileno(), *descriptors])
                call.connection.send((modules, function, arguments))
                self.calls.add(call)
            call.connection.recv()
        except BaseException as error:
            self.calls.discard(call)
            call.connection.close()
            if isinstance(error, EOFError | OSError):
                raise Interrupted(self.errors) from error
            raise
        return call

    def stop(self, *, wait: bool = True) -> None:
        """End the calls, and the server if this process started it."""
        self.is_stopping = True
        for call in list(self.calls):
            call.stop()
        if self._control:
            self._control.close()
        if self._process and wait:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_STOP)


SERVER = ForkServer()
OTHER_SERVERS: dict[str, ForkServer] = {}  # by the folder of a model's own environment
INTERRUPTED = threading.Event()


def stop_servers() -> None:
    for server in [SERVER, *OTHER_SERVERS.values()]:
        server.stop()


def stop_on_signals() -> None:
    """End the jobs at once on Ctrl-C or `kill`. Snakemake alone would wait for them."""

    def interrupt(*_: object) -> None:
        INTERRUPTED.set()
        stop_servers()
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
