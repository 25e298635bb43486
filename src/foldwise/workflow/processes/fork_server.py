"""The fork server: it imports the libraries once, and makes each worker as a fork of itself.

A request brings two connections: one for the fork's calls, and one on which the server reports
the fork's exit code. A fork whose caller has gone, or asks so, is ended.
"""

import gc
import os
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from foldwise.workflow.processes.janitor import Janitor
from foldwise.workflow.processes.serving import import_modules, serve_calls

STOP, ENDS_BY_ITSELF = "stop", "ends by itself"
# A request must wait for an import to end, so imports keep out of a quick succession of requests.
_LULL_SECONDS = 0.1


@dataclass
class _Fork:
    process: BaseProcess
    group: int
    caller: Connection
    is_ending: bool = False


class _Server:
    def __init__(self, control: socket.socket) -> None:
        self.control = control
        self.janitor = Janitor()
        self.forks: list[_Fork] = []
        # A pipe would not show a fork's death while a process that it forked lives on.
        self.deaths, self.wakeup = socket.socketpair()
        self.wakeup.setblocking(False)
        signal.set_wakeup_fd(self.wakeup.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def serve(self, preload: list[str]) -> None:
        lull = 0.0
        while True:
            callers = [fork.caller for fork in self.forks if not fork.is_ending]
            ready = wait([self.control, self.deaths, *callers], timeout=lull if preload else None)
            if self.deaths in ready:
                self.deaths.recv(4096)
            for fork in list(self.forks):
                if fork.process.exitcode is not None:
                    self.report_exit(fork)
                elif fork.caller in ready:
                    self.end(fork)
            if self.control in ready:
                _, descriptors, _, _ = socket.recv_fds(self.control, 1, 2)
                if not descriptors:
                    return
                with suppress(EOFError, ConnectionError):  # that caller has gone already
                    self.start(*map(Connection, descriptors))
                lull = _LULL_SECONDS
            elif preload and not ready:
                import_modules([preload.pop(0)])
                lull = 0.0

    def start(self, caller: Connection, calls: Connection) -> None:
        with calls:
            import_modules(caller.recv())
            process = get_context("fork").Process(target=self.work, args=(caller, calls))
            process.start()
        group = process.pid or 0
        os.setpgid(group, group)  # so that nothing that the fork starts outlives it
        self.janitor.watch(group)
        self.forks.append(_Fork(process, group, caller))
        caller.send("started")

    def work(self, caller: Connection, calls: Connection) -> None:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        inherited: list[Any] = [caller, self.control, self.janitor.orders, self.deaths, self.wakeup]
        for connection in inherited + [fork.caller for fork in self.forks]:
            connection.close()
        serve_calls(calls)

    def end(self, fork: _Fork) -> None:
        fork.is_ending = True
        with suppress(EOFError, OSError):
            if fork.caller.recv() == ENDS_BY_ITSELF:
                return
        self.janitor.end(fork.group)

    def report_exit(self, fork: _Fork) -> None:
        self.forks.remove(fork)
        self.janitor.end(fork.group)
        with fork.caller, suppress(OSError):
            fork.caller.send(fork.process.exitcode)


def serve(control: socket.socket, preload: list[str]) -> None:
    server = _Server(control)
    try:
        server.serve(preload)
    finally:
        server.janitor.close()
        for fork in server.forks:
            fork.process.join()


def main() -> None:
    gc.disable()
    with suppress(KeyboardInterrupt):
        serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
    os._exit(0)
