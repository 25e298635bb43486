"""The fork server: it imports the libraries once, and runs each job in a fork of itself.

A job arrives as one end of a socket pair. The job answers on it when it is done; if it dies
first, the server answers with its exit code. A job whose caller has gone is killed.
"""

import gc
import importlib
import os
import signal
import socket
import sys
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

import psutil

from foldwise.workflow.script import run_script


def serve(control: socket.socket, preload: list[str]) -> None:
    running: dict[Connection, BaseProcess] = {}
    try:
        while True:
            watched: list[Any] = [control, *running, *(job.sentinel for job in running.values())]
            ready = wait(watched, timeout=0 if preload else None)
            for caller, job in list(running.items()):
                if caller in ready or job.sentinel in ready:
                    _finish(caller, running.pop(caller))
            if control in ready:
                _, descriptors, _, _ = socket.recv_fds(control, 1, 1)
                if not descriptors:
                    return
                caller = Connection(descriptors[0])
                running[caller] = _start(caller, [control, *running])
            elif preload:
                _import([preload.pop(0)])
    finally:
        for job in running.values():
            _kill(job)


def _import(modules: Iterable[str]) -> None:
    for module in modules:
        with suppress(Exception):  # the job that needs the module reports it
            importlib.import_module(module)
    gc.freeze()  # so that a fork's collections neither walk nor copy the libraries' objects


def _start(caller: Connection, inherited: list[Any]) -> BaseProcess:
    modules, script, job = caller.recv()
    _import(modules)
    caller.send("started")

    def work() -> None:
        for connection in inherited:
            connection.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server ends its jobs
        gc.enable()
        caller.send(run_script(script, job))
        # Threads and processes that a learner left behind are not to outlive the job.
        _kill_children(os.getpid())
        os._exit(0)

    process = get_context("fork").Process(target=work)
    process.start()
    return process


def _finish(caller: Connection, job: BaseProcess) -> None:
    _kill(job)
    with caller, suppress(OSError):
        caller.send(job.exitcode)


def _kill(job: BaseProcess) -> None:
    if job.is_alive():
        _kill_children(job.pid)
        job.kill()
    job.join()


def _kill_children(pid: int | None) -> None:
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


if __name__ == "__main__":
    gc.disable()
    with suppress(KeyboardInterrupt, EOFError, OSError):
        serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
    os._exit(0)
