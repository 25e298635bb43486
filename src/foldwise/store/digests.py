"""Fingerprints of values and of files' content."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from foldwise.files import change_time_ns, read_json, write_json

_KEY_LENGTH = 20
_REMEMBER_FROM_BYTES = 2**20
# File times are coarse, so a file this fresh could change again without its times changing.
_SETTLED_AFTER_NS = 2 * 10**9


def digest(value: Any) -> str:
    """The fingerprint of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_KEY_LENGTH]


def file_digest(path: Path) -> str | None:
    """The file's SHA-256, or None if it cannot be read."""
    try:
        if not path.is_file():  # a pipe or device could block or never end
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


class RememberedDigests:
    """`file_digest` that skips large files whose status, change time included, is as before."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._earlier: dict[str, str] = {}
        self._used: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):
            self._earlier = dict(read_json(path))

    def __call__(self, path: Path) -> str | None:
        try:
            status = path.stat()
        except OSError:
            return None
        is_fresh = time.time_ns() - change_time_ns(status) < _SETTLED_AFTER_NS
        if status.st_size < _REMEMBER_FROM_BYTES or is_fresh:
            return file_digest(path)
        key = digest(
            [str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        )
        content = self._used.get(key) or self._earlier.get(key) or file_digest(path)
        if content:
            self._used[key] = content
        return content

    def save(self) -> None:
        if self._used != self._earlier:
            write_json(self._path, self._used)
