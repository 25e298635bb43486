"""A small process that ends each job's process group, even if the fork server itself is killed.

A group is first asked to end. That lets a fit job store its finished splits, and lets joblib's
resource tracker, which ignores the request, free the shared memory of the others.
"""

import math
import os
import signal
import time
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

GRACE_SECONDS = 3.0
_SECONDS_BETWEEN_LOOKS = 0.05


def start_janitor(inherited: list[Any]) -> Connection:
    """Send it a group's number when the group starts, and the negative of that to end it."""
    theirs, ours = Pipe(duplex=False)
    if os.fork():
        theirs.close()
        return ours
    try:
        os.setsid()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        for connection in (ours, *inherited):
            connection.close()
        _watch(theirs)
    finally:
        os._exit(0)


def _watch(orders: Connection) -> None:
    deadlines: dict[int, float] = {}

    def ask_to_end(group: int) -> None:
        if deadlines.get(group) == math.inf:
            deadlines[group] = time.monotonic() + GRACE_SECONDS
            _signal(group, signal.SIGTERM)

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


def _signal(group: int, number: int) -> bool:
    """Whether the group still has a process."""
    try:
        os.killpg(group, number)
    except OSError:
        return False
    return True
