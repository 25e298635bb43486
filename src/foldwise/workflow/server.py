"""The fork server: it imports the libraries once, and makes each call in a fork of itself.

A call arrives as one end of a socket pair. The fork answers on it when it is done; if it dies
first, the server answers with its exit code. A fork whose caller has gone, or asks so, is ended.
Each fork leads a process group, so that nothing that it starts outlives it.
"""

import gc
import importlib
import os
import signal
import socket
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from foldwise.workflow.janitor import start_janitor

# A call must wait for an import to end, so imports keep out of a quick succession of calls.
_LULL_SECONDS = 0.1


class Stopped(BaseException):
    """Raised in a fork that is to end, so that it can store what it has finished."""


@dataclass
class _Fork:
    process: BaseProcess
    caller: Connection
    is_heard: bool = False  # the caller has had its last word


class _Server:
    def __init__(self, control: socket.socket) -> None:
        self.control = control
        self.janitor = start_janitor([control])
        self.forks: list[_Fork] = []
        # A pipe would not tell of a fork's death while a process that it forked lives on.
        self.deaths, self.wakeup = socket.socketpair()
        self.wakeup.setblocking(False)
        signal.set_wakeup_fd(self.wakeup.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def serve(self, preload: list[str]) -> None:
        lull = 0.0
        while True:
            callers = [fork.caller for fork in self.forks if not fork.is_heard]
            ready = wait([self.control, self.deaths, *callers], timeout=lull if preload else None)
            if self.deaths in ready:
                self.deaths.recv(4096)
            for fork in list(self.forks):
                if fork.process.exitcode is not None:
                    self.finish(fork)
                elif fork.caller in ready:
                    self.hear(fork)
            if self.control in ready:
                _, descriptors, _, _ = socket.recv_fds(self.control, 1, 2)
                if not descriptors:
                    return
                with suppress(EOFError, ConnectionError):  # that caller has gone already
                    self.start(Connection(descriptors[0]), descriptors[1:])
                lull = _LULL_SECONDS
            elif preload and not ready:
                _import([preload.pop(0)])
                lull = 0.0

    def start(self, caller: Connection, descriptors: list[int]) -> None:
        modules, function, arguments = caller.recv()
        _import([function.rpartition(".")[0], *modules])
        caller.send("started")
        process = get_context("fork").Process(
            target=self.work, args=(caller, function, [*arguments, *descriptors])
        )
        process.start()
        self.forks.append(_Fork(process, caller))
        for descriptor in descriptors:
            os.close(descriptor)

    def work(self, caller: Connection, function: str, arguments: list[Any]) -> None:
        os.setpgid(0, 0)
        self.janitor.send(os.getpid())
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        inherited: list[Any] = [self.control, self.janitor, self.deaths, self.wakeup]
        for connection in inherited + [fork.caller for fork in self.forks]:
            connection.close()
        signal.signal(signal.SIGTERM, _stop)
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
        gc.enable()
        module, _, name = function.rpartition(".")
        try:
            caller.send([getattr(importlib.import_module(module), name)(*arguments)])
        except Stopped:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTERM)
        os._exit(0)  # without waiting for threads that a learner left behind

    def hear(self, fork: _Fork) -> None:
        fork.is_heard = True
        with suppress(EOFError, OSError):
            if fork.caller.recv() == "answered":
                return
        self.end(fork)

    def end(self, fork: _Fork) -> None:
        import psutil

        pid = fork.process.pid or 0
        with suppress(psutil.Error, OSError):
            if os.getpgid(pid) != pid:  # it has only just been forked
                fork.process.kill()
            for child in psutil.Process(pid).children(recursive=True):
                with suppress(psutil.Error, OSError):
                    if os.getpgid(child.pid) != pid:
                        child.terminate()
        self.janitor.send(-pid)

    def finish(self, fork: _Fork) -> None:
        self.forks.remove(fork)
        self.janitor.send(-(fork.process.pid or 0))
        with fork.caller, suppress(OSError):
            fork.caller.send(fork.process.exitcode)


def serve(control: socket.socket, preload: list[str]) -> None:
    server = _Server(control)
    try:
        server.serve(preload)
    finally:
        for fork in server.forks:
            server.end(fork)
        server.janitor.close()
        for fork in server.forks:
            fork.process.join()


def _stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Stopped


def _import(modules: Iterable[str]) -> None:
    for module in modules:
        with suppress(Exception):  # the job that needs the module reports it
            importlib.import_module(module)
    gc.freeze()  # so that a fork's collections neither walk nor copy the libraries' objects


def main() -> None:
    gc.disable()
    with suppress(KeyboardInterrupt):
        serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
    os._exit(0)
