"""Notes of the modules that jobs really loaded, beyond those that the plan knew of.

They lie beside the work that the jobs stored, which is stale once one of them has changed.
"""

import os
import sys
import time
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from foldwise.files import change_time_ns, relative_path
from foldwise.libraries import libraries_of, version
from foldwise.plan.user_code.fingerprint import UserCode
from foldwise.plan.user_code.modules import owner_of
from foldwise.store.digests import digest, file_digest
from foldwise.store.records import Record, read_record, write_record

_NOTES = "loaded-*.json"


def changed_since(folder: Path, out: Path) -> dict[str, str | None]:
    """The present digest or version of each noted module that is not as it was."""
    states = ((note, _state(note["kind"], note["name"], out)) for note in _notes_in(folder))
    return {note["name"]: state for note, state in states if state != note["state"]}


class Recorder:
    """Notes each module in `folder` as the job loads it, before any result rests on it."""

    def __init__(self, out: Path, folder: Path | None, known: UserCode) -> None:
        self._out, self._folder, self._known = out, folder, known
        self._packages: set[str] = set()
        # Planning finds no library's version in the folders that a job adds later.
        self._search_path = list(sys.path)
        self._started = time.time_ns()

    def install(self) -> None:
        """For the rest of this process. Loaders see what `import` and `importlib` load alike."""
        get_code, create = SourceFileLoader.get_code, ExtensionFileLoader.create_module

        def noted_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if not self._note(name, Path(loader.path)):
                return get_code(loader, name)
            # Python trusts cached bytecode if the source has its old size and time.
            return loader.source_to_code(loader.get_data(loader.path), loader.path)

        def noted_extension(loader: ExtensionFileLoader, spec: ModuleSpec) -> Any:
            self._note(spec.name, Path(loader.path))
            return create(loader, spec)

        SourceFileLoader.get_code = noted_code  # type: ignore[assignment,method-assign]
        ExtensionFileLoader.create_module = noted_extension  # type: ignore[assignment,method-assign]

    def _note(self, module: str, path: Path) -> bool:
        """Note the module, and return whether its file is the user's own."""
        path = path.absolute()
        if str(path) in self._known.files:
            return True
        owner = owner_of(path, self._search_path)
        if self._folder and owner == "library":
            self._note_package(self._folder, module.partition(".")[0])
        elif self._folder and owner == "user":
            self._note_file(self._folder, path)
        return owner == "user"

    def _note_file(self, folder: Path, path: Path) -> None:
        name = relative_path(path, self._out)  # so that a project can move
        is_fresh = path.exists() and change_time_ns(path.stat()) > self._started
        # Source that the job wrote itself is no input, and may be gone by the next job.
        if not is_fresh or any(note["name"] == name for note in _notes_in(folder)):
            self._write(folder, "file", name)

    def _note_package(self, folder: Path, package: str) -> None:
        # All of an environment of its own is in the model's fingerprint already.
        if package not in self._packages and not self._known.environment:
            self._packages.add(package)
            for library in set(libraries_of(package)) - set(self._known.versions):
                self._write(folder, "library", library)

    def _write(self, folder: Path, kind: str, name: str) -> None:
        note = {"kind": kind, "name": name, "state": _state(kind, name, self._out)}
        if not (path := folder / _NOTES.replace("*", digest(note))).exists():
            write_record(path, note)


def _state(kind: str, name: str, out: Path) -> str | None:
    return file_digest(Path(os.path.normpath(out / name))) if kind == "file" else version(name)


def _notes_in(folder: Path) -> list[Record]:
    """The folder's notes. A damaged one reads as that of a file which has changed."""
    return [
        read_record(path) or {"kind": "file", "name": path.name, "state": "damaged"}
        for path in sorted(folder.glob(_NOTES))
    ]
