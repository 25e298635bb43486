"""Records: small JSON files, written last, that vouch for themselves and the files they name.

Work counts as done only once its record exists, so a killed job leaves nothing that is trusted.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from foldwise.files import read_json, write_json
from foldwise.store.digests import digest, file_digest

Record = dict[str, Any]
Hasher = Callable[[Path], str | None]


def write_record(path: Path, facts: Record, files: Iterable[str] = ()) -> Record:
    record = facts | {"files": {name: file_digest(path.parent / name) for name in files}}
    write_json(path, {"seal": digest(record), "record": record})
    return record


def read_record(path: Path) -> Record | None:
    """The record, if it exists and is whole. The files that it names are not checked."""
    try:
        sealed = read_json(path)
        return sealed["record"] if sealed["seal"] == digest(sealed["record"]) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def check_record(path: Path, hasher: Hasher = file_digest) -> tuple[Record | None, list[Path]]:
    """The record if it and its files are whole; otherwise the files that are damaged."""
    record = read_record(path)
    if record is None:
        return None, [path] if path.exists() else []
    damaged = [
        path.parent / name
        for name, expected in record["files"].items()
        if hasher(path.parent / name) != expected
    ]
    return (None if damaged else record), damaged
