"""Writing files so that a reader never sees half of one, under names that are safe."""

import errno
import hashlib
import json
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|%]|^[. ]|[. ]$')
_LONGEST_NAME_BYTES = 150


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def copy(source: Path, destination: Path) -> None:
    with atomic(destination) as scratch:
        shutil.copyfile(source, scratch)


def move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.replace(destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        copy(source, destination)
        source.unlink()


def link(source: Path, destination: Path) -> None:
    """A hard link, or a copy where the file systems allow none."""
    with atomic(destination) as scratch:
        try:
            scratch.hardlink_to(source)
        except OSError:
            shutil.copyfile(source, scratch)


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    write_text(path, json.dumps(value, indent=indent) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def file_name(name: str) -> str:
    """A dataset's or model's name as one part of a path. Ordinary names stay as they are."""
    safe = _UNSAFE.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", name).encode()
    if len(safe) <= _LONGEST_NAME_BYTES:
        return safe.decode()
    start = safe[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    return f"{start}-{hashlib.sha256(safe).hexdigest()[:8]}"
