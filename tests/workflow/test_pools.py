"""The contract of a pool of worker processes, whether it forks or spawns them."""

import os
import signal
import sys
import threading

import psutil
import pytest
from project import wait_until

from foldwise.errors import InputError
from foldwise.workflow.pools import new_pool
from foldwise.workflow.processes.pool import PoolStopped, WorkerDied


@pytest.fixture
def pool(start_method):
    pool = new_pool()
    yield pool
    pool.stop()


def call(pool, function, *arguments, **options):
    with pool.call(function, arguments, **options) as worker:
        return worker.answer(60)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_worker_is_reused_on_request_and_by_its_owner_only(pool):
    first = call(pool, "os:getpid", reuse=True)
    others = call(pool, "os:getpid", owner="other", reuse=True)
    assert len({first, others, os.getpid()}) == 3
    assert call(pool, "os:getpid") == first
    assert call(pool, "os:getpid") not in (first, others)


def test_a_death_or_a_timeout_ends_that_call_only(pool):
    with pytest.raises(WorkerDied, match="exit code 3"):
        call(pool, "os:_exit", 3, reuse=True)
    with pytest.raises(TimeoutError), pool.call("time:sleep", [600], reuse=True) as worker:
        worker.answer(0.05)
    assert call(pool, "math:sqrt", 9) == 3


def test_a_worker_that_was_killed_while_idle_fails_no_call(pool):
    idle = psutil.Process(call(pool, "os:getpid", reuse=True))
    idle.send_signal(signal.SIGKILL)
    wait_until(lambda: has_ended(idle))
    assert call(pool, "os:getpid") != idle.pid


def test_stopping_ends_a_call_and_what_it_started_even_in_another_session(pool):
    process = psutil.Process(call(pool, "os:getpid", modules=["subprocess"], reuse=True))
    program = "import os, time; os.setsid(); time.sleep(600)"
    with pool.call("subprocess:run", [[sys.executable, "-c", program]]) as worker:
        wait_until(lambda: any(os.getsid(one.pid) == one.pid for one in process.children()))
        started = [process, *process.children()]
        threading.Thread(target=pool.stop).start()
        with pytest.raises(PoolStopped):
            worker.answer(60)
    wait_until(lambda: all(map(has_ended, started)), 20)
    with pytest.raises(PoolStopped):
        call(pool, "os:getpid")


def test_a_python_that_cannot_start_stops_the_pool_with_its_message(start_method):
    pool = new_pool(variables={"PYTHONHASHSEED": "nonsense"})
    with pytest.raises(PoolStopped, match="PYTHONHASHSEED"):
        call(pool, "os:getpid")
    pool.stop()


def test_an_unknown_start_method_is_refused(monkeypatch):
    monkeypatch.setenv("FOLDWISE_START_METHOD", "thread")
    with pytest.raises(InputError, match="must be fork or spawn here, not 'thread'"):
        new_pool()
