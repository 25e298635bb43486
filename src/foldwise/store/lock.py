"""One run per results folder. The lock is free once its process has ended, however it ended."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foldwise.errors import InputError
from foldwise.files import lock_file, read_json, write_json
from foldwise.store.folder import Folder

_held: dict[Path, int] = {}
_CLOCK_SLACK_SECONDS = 60


def claim(folder: Folder) -> None:
    """Make the work folder. The lock file or a plan in it marks it as foldwise's own."""
    try:
        if not (folder.lock.exists() or (folder.latest_plan.exists() and folder.runs.is_dir())):
            if folder.work.exists() and any(folder.work.iterdir()):
                raise InputError(
                    f"{folder.work} holds files that foldwise did not write. Choose another --out."
                )
            folder.work.mkdir(parents=True, exist_ok=True)
        folder.lock.touch()
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder.out}: {error.strerror}. Choose another --out."
        ) from error


def lock(folder: Folder) -> None:
    """Hold the folder until this process ends."""
    if folder.lock in _held:
        return
    claim(folder)
    descriptor = os.open(folder.lock, os.O_RDWR)
    try:
        _take(folder, descriptor)
    except InputError:
        os.close(descriptor)
        raise
    _held[folder.lock] = descriptor


@contextmanager
def locked(folder: Folder) -> Iterator[None]:
    lock(folder)
    try:
        yield
    finally:
        unlock(folder)


def unlock(folder: Folder) -> None:
    if folder.lock in _held:
        _holder(folder).unlink(missing_ok=True)
        os.close(_held.pop(folder.lock))


def is_in_use(folder: Folder) -> bool:
    """Takes no lock. A process on another machine cannot be seen, and counts as running."""
    import psutil

    with suppress(OSError, ValueError, KeyError, TypeError, psutil.Error):
        holder, since = read_json(_holder(folder)), _holder(folder).stat().st_mtime
        if holder["host"] != socket.gethostname():
            return True
        process = psutil.Process(holder["pid"])
        is_the_same = process.create_time() < since + _CLOCK_SLACK_SECONDS
        return is_the_same and process.status() != psutil.STATUS_ZOMBIE
    return False


def _take(folder: Folder, descriptor: int) -> None:
    refusal = f"Another foldwise run is using {folder.out}. Wait for it, or choose another --out."
    ours = {"host": socket.gethostname(), "pid": os.getpid()}
    try:
        lock_file(descriptor, wait=False)
    except BlockingIOError:
        raise InputError(refusal) from None
    except (ImportError, OSError):
        # Without locks, as on some cluster file systems, the holder's name is the lock.
        if is_in_use(folder):
            raise InputError(f"{refusal} If it has ended, delete {_holder(folder)}.") from None
    write_json(_holder(folder), ours)
    if read_json(_holder(folder)) != ours:
        raise InputError(refusal)


def _holder(folder: Folder) -> Path:
    return folder.work / "holder.json"
