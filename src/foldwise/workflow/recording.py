"""Noting each module as a job loads it, by whatever road, before any result rests on it."""

import sys
import sysconfig
import time
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from foldwise.libraries import is_installed
from foldwise.plan import loaded
from foldwise.plan.code import UserCode, libraries_of

_STANDARD = (sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"))
_OWN = Path(__file__).parent.parent


class Recorder:
    def __init__(self, out: Path, folders: Sequence[Path], known: UserCode) -> None:
        self._out, self._folders, self._known = out, folders, known
        self._packages: set[str] = set()
        # Planning finds no library's version in the folders that a job adds later.
        self._search_path = list(sys.path)
        self._started = time.time()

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
        """Whether the file is the user's own."""
        path = path.absolute()
        if path.is_relative_to(_OWN):
            return False
        if str(path) in self._known.files:
            return True
        if is_installed(path, self._search_path):
            self._note_package(module.partition(".")[0])
            return False
        if any(path.is_relative_to(folder) for folder in _STANDARD):
            return False
        note = loaded.file_note(path, self._out)
        is_fresh = path.exists() and path.stat().st_ctime > self._started
        for folder in self._folders:
            # Source that the job wrote itself is no input, and may be gone by the next job.
            if not is_fresh or any(n["name"] == note["name"] for n in loaded.notes_in(folder)):
                loaded.leave_note(folder, note)
        return True

    def _note_package(self, package: str) -> None:
        # All of an environment of its own is in the model's fingerprint already.
        if package in self._packages or self._known.environment or not self._folders:
            return
        self._packages.add(package)
        for library in set(libraries_of(package)) - set(self._known.versions):
            for folder in self._folders:
                loaded.leave_note(folder, loaded.library_note(library))
