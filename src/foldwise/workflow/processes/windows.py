"""What Windows has in place of inherited descriptors, process groups and signals."""

import ctypes
import msvcrt
import os
import subprocess
import sys
from collections.abc import Callable
from ctypes import wintypes
from functools import cache
from multiprocessing import connection
from pathlib import Path
from typing import Any

assert sys.platform == "win32"  # which also makes mypy skip the rest elsewhere

_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
_KERNEL.CreateJobObjectW.restype = _KERNEL.OpenProcess.restype = wintypes.HANDLE
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_SET_QUOTA_AND_TERMINATE = 0x0101


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64 bits, of which only the flags are set."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("other_limits", ctypes.c_int64 * 15),
    )


class JobObjects:
    """Does the janitor's work: closing a job object kills a worker and all that it started.

    Windows closes the objects when this process ends, however it ends.
    """

    def __init__(self) -> None:
        self._jobs: dict[int, wintypes.HANDLE] = {}

    def watch(self, pid: int) -> None:
        job = self._jobs[pid] = wintypes.HANDLE(_KERNEL.CreateJobObjectW(None, None))
        process = wintypes.HANDLE(_KERNEL.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        limits = _Limits(flags=_KILL_ON_JOB_CLOSE)
        setting = _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        try:
            is_limited = _KERNEL.SetInformationJobObject(job, *setting)
            if not (is_limited and _KERNEL.AssignProcessToJobObject(job, process)):
                raise ctypes.WinError(ctypes.get_last_error())
        finally:
            _KERNEL.CloseHandle(process)

    def end(self, pid: int) -> None:
        if job := self._jobs.pop(pid, None):
            _KERNEL.CloseHandle(job)

    def close(self) -> None:
        for pid in list(self._jobs):
            self.end(pid)


def popen_options(handle: int, is_detached: bool) -> dict[str, Any]:
    """Return the options for a worker that inherits `handle`, and that Ctrl-C does not reach."""
    os.set_handle_inheritable(handle, True)
    return {
        "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]}),
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP,
        # Nobody can delete a process's working folder, and a detached worker may idle for long.
        "cwd": Path(sys.executable).anchor if is_detached else None,
    }


def inherited_connection(handle: int) -> connection.PipeConnection:
    """Open a worker's connection, and let a crash end the worker without a dialogue box."""
    msvcrt.SetErrorMode(msvcrt.SEM_FAILCRITICALERRORS | msvcrt.SEM_NOGPFAULTERRORBOX)
    os.set_handle_inheritable(handle, False)
    return connection.PipeConnection(handle)


@cache  # which also keeps the handler alive
def on_ctrl_c(callback: Callable[[], None]) -> Any:
    """Call it in a new thread. Python's own handler waits until the main thread wakes up."""

    @ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)
    def handler(event: int) -> bool:
        callback()
        return False  # so that Python's handler runs too

    _KERNEL.SetConsoleCtrlHandler(handler, True)
    return handler
