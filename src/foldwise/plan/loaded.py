"""Notes of the modules that jobs really loaded, beyond those that the plan knew of.

They lie beside the work that the jobs stored, which is stale once one of them has changed.
"""

import os
from pathlib import Path

from foldwise.plan.code import version
from foldwise.store.digests import digest, file_digest
from foldwise.store.records import read_record, write_record

_NOTES = "loaded-*.json"


def file_note(path: Path, out: Path) -> dict[str, str | None]:
    """The path starts at the results folder, so that a project can move."""
    return {"kind": "file", "name": os.path.relpath(path, out), "state": file_digest(path)}


def library_note(library: str) -> dict[str, str | None]:
    return {"kind": "library", "name": library, "state": version(library)}


def leave_note(folder: Path, note: dict[str, str | None]) -> None:
    path = folder / _NOTES.replace("*", digest(note))
    if not path.exists():
        write_record(path, note)


def notes_in(folder: Path) -> list[dict[str, str]]:
    """A damaged note can vouch for nothing, so it reads as one of a file that has changed."""
    return [
        read_record(path) or {"kind": "file", "name": path.name, "state": "damaged"}
        for path in sorted(folder.glob(_NOTES))
    ]


def changed_since(folder: Path, out: Path) -> dict[str, str | None]:
    """The present digest or version of each noted module that is not as it was."""
    changed = {}
    for note in notes_in(folder):
        name = note["name"]
        is_file = note["kind"] == "file"
        state = file_digest(Path(os.path.normpath(out / name))) if is_file else version(name)
        if state != note["state"]:
            changed[name] = state
    return changed
