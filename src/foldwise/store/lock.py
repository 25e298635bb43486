"""One run per results folder. The system frees the lock when its process ends, however it ends."""

import fcntl
import os
from pathlib import Path

from foldwise.errors import InputError
from foldwise.store.folder import Folder

_held: dict[Path, int] = {}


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
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise InputError(
            f"Another foldwise run is using {folder.out}. Wait for it, or choose another --out."
        ) from None
    _held[folder.lock] = descriptor
