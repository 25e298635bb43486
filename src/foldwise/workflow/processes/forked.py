"""A pool whose workers are forks of a server that has the libraries imported."""

import atexit
import socket
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from subprocess import Popen, TimeoutExpired

from foldwise.workflow.processes import fork_server
from foldwise.workflow.processes.pool import SECONDS_TO_STOP, Pool, PoolStopped, Worker


class _Fork(Worker):
    def __init__(
        self, pool: Pool, connection: Connection, to_server: Connection, modules: frozenset[str]
    ) -> None:
        super().__init__(connection)
        self._pool, self._to_server, self._modules = pool, to_server, modules

    def wait(self, seconds: float | None) -> bool:
        return bool(wait([self.connection, self._to_server], seconds))

    def exit_code(self) -> int:
        try:
            return int(self._to_server.recv())
        except (EOFError, OSError) as error:
            raise PoolStopped(self._pool.errors) from error

    def load(self, modules: Sequence[str]) -> bool:
        return self._modules.issuperset(modules)

    def stop(self) -> None:
        self.is_stopped = True
        with suppress(OSError):
            self._to_server.send(fork_server.STOP)

    def close(self) -> None:
        self.connection.close()
        with self._to_server, suppress(OSError):
            if self.is_busy:
                self.stop()
                self._to_server.poll(SECONDS_TO_STOP)
            else:
                self._to_server.send(fork_server.ENDS_BY_ITSELF)


class ForkPool(Pool):
    """A fork of the process that started the pool can use it too, and shares its server."""

    starts_workers_quickly = True
    _server: Popen[bytes] | None = None
    _control: socket.socket | None = None
    _imported: frozenset[str] = frozenset()

    def start(self, preload: Sequence[str] = (), workers: int = 1) -> None:
        with self._lock:
            # The server never writes, so its socket is readable only once it has ended.
            if self._is_stopped or (self._control and not wait([self._control], 0)):
                return
            self._control, theirs = socket.socketpair()
            with theirs:
                self._server = self._run_main(
                    fork_server.__name__,
                    [str(theirs.fileno()), *preload],
                    pass_fds=[theirs.fileno()],
                    start_new_session=self._is_detached,
                )
            atexit.register(self.stop, wait=not self._is_detached)

    def _new_worker(self, modules: Sequence[str]) -> Worker:
        (connection, forks_end), (to_server, servers_end) = Pipe(), Pipe()
        try:
            with self._lock, forks_end, servers_end:
                self.start()
                if self._control is None:
                    raise PoolStopped
                socket.send_fds(self._control, [b"w"], [servers_end.fileno(), forks_end.fileno()])
                to_server.send(modules)
                self._imported = imported = self._imported.union(modules)
            to_server.recv()
        except (EOFError, OSError) as error:
            raise PoolStopped(self.errors) from error
        return _Fork(self, connection, to_server, imported)

    def _shut_down(self, workers: list[Worker], wait: bool) -> None:
        if self._control:
            self._control.close()
        if self._server and wait:
            with suppress(TimeoutExpired):
                self._server.wait(SECONDS_TO_STOP)
