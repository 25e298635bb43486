"""Forks that take job after job.

A new fork copies each page that it touches and fills every cache anew, which costs more than the
whole work on a small table.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait

from foldwise.workflow import script
from foldwise.workflow.warm import SERVER, Call, Interrupted

# By their modules: a fork would import for itself what the server has imported since.
_idle: dict[frozenset[str], list[tuple[Call, Connection]]] = defaultdict(list)


def run_steps(steps: Sequence[script.Step], modules: Sequence[str]) -> script.JobError | None:
    """Raises Died or Interrupted. The forks end when the server is stopped."""
    idle = _idle[frozenset(modules)]
    try:
        call, channel = idle.pop()
    except IndexError:
        channel, theirs = Pipe()
        with theirs:
            call = SERVER.call(
                f"{script.__name__}.keep_running_steps", [], modules, [theirs.fileno()]
            )
    with suppress(EOFError, OSError):
        channel.send(steps)
        if channel in wait([channel, call.connection]):
            fault = channel.recv()
            idle.append((call, channel))
            return fault
    with channel, call:
        call.answer()
    raise Interrupted(SERVER.errors)
