"""The inside of a worker process, forked or spawned."""

import gc
import importlib
import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing.connection import Connection
from pkgutil import resolve_name


class _Terminated(BaseException):
    """Raised in a worker that is to end, so that a job can store what it has finished."""


def serve_calls(connection: Connection) -> None:
    """Answer calls until the caller has gone, and then end the process."""
    signal.signal(signal.SIGTERM, _terminate)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    gc.enable()
    try:
        with suppress(EOFError, ConnectionError):
            while True:
                function, arguments = connection.recv()
                connection.send(resolve_name(function)(*arguments))
    except _Terminated:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
    os._exit(0)  # without waiting for threads that a learner left behind


def import_modules(modules: Iterable[str]) -> None:
    """Import them, and keep their objects out of later garbage collections."""
    was_collecting = gc.isenabled()
    gc.disable()  # imports make no garbage, and looking for it costs a fifth of their time
    for module in modules:
        with suppress(Exception):  # the job that needs the module reports it
            importlib.import_module(module)
    gc.freeze()
    if was_collecting:
        gc.enable()


def _terminate(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise _Terminated
