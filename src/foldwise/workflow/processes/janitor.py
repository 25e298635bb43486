"""A small process that ends each worker's process group, even if the pool's process is killed.

A group is first asked to end. That lets a fit job store its finished splits, and lets joblib's
resource tracker, which ignores the request, free the shared memory of the others.
"""

import math
import os
import signal
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from subprocess import DEVNULL, Popen

import psutil

_GRACE_SECONDS = 3.0
_SECONDS_BETWEEN_LOOKS = 0.05


class Janitor:
    def __init__(self) -> None:
        theirs, self.orders = Pipe(duplex=False)
        with theirs:
            self._process = Popen(
                [sys.executable, "-P", __file__],
                stdin=theirs.fileno(),
                stdout=DEVNULL,
                stderr=DEVNULL,
                start_new_session=True,
            )

    def watch(self, group: int) -> None:
        self._send(group)

    def end(self, group: int) -> None:
        self._send(-group)

    def close(self) -> None:
        """End every group."""
        self.orders.close()

    def _send(self, order: int) -> None:
        with suppress(OSError):  # the pool has been stopped
            self.orders.send(order)


def _follow(orders: Connection) -> None:
    deadlines: dict[int, float] = {}

    def ask_to_end(group: int) -> None:
        if deadlines.get(group) == math.inf:
            deadlines[group] = time.monotonic() + _GRACE_SECONDS
            _terminate(group)

    while deadlines or not orders.closed:
        is_ending = any(deadline < math.inf for deadline in deadlines.values())
        try:
            if orders.closed:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
            elif orders.poll(_SECONDS_BETWEEN_LOOKS if is_ending else None):
                if (group := orders.recv()) > 0:
                    deadlines[group] = math.inf
                else:
                    ask_to_end(-group)
        except EOFError:
            orders.close()
            for group in deadlines:
                ask_to_end(group)
        for group, deadline in list(deadlines.items()):
            is_late = time.monotonic() > deadline
            if not _signal(group, signal.SIGKILL if is_late else 0) or is_late:
                del deadlines[group]


def _terminate(group: int) -> None:
    """Terminate the group, and then the worker's descendants that have left it."""
    descendants = []
    with suppress(psutil.Error):
        descendants = psutil.Process(group).children(recursive=True)
    _signal(group, signal.SIGTERM)
    for process in descendants:
        with suppress(psutil.Error, OSError):
            if os.getpgid(process.pid) != group:
                process.terminate()


def _signal(group: int, number: int) -> bool:
    """Send the signal, and return whether the group still has a process."""
    try:
        os.killpg(group, number)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    _follow(Connection(0))
