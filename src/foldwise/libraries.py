"""Installed libraries, as their metadata describes them: versions, requirements and files."""

import csv
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

READING_LIBRARIES = ("pandas", "pyarrow", "ftfy", "python-calamine")
FITTING_LIBRARIES = ("numpy", "scipy", "scikit-learn")
OTHER_LIBRARIES = ("foldwise", "snakemake", "skops")


@cache
def version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None


def versions(libraries: Iterable[str]) -> dict[str, str | None]:
    return {library: version(library) for library in libraries}


def libraries_of(package: str) -> list[str]:
    """Most libraries bear their package's name, which saves reading the files of all."""
    return [package] if version(package) else _libraries_by_module().get(package, [])


@cache
def _libraries_by_module() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


@cache
def with_requirements(libraries: tuple[str, ...]) -> set[str]:
    closure: set[str] = set()
    waiting = list(libraries)
    while waiting:
        library = waiting.pop()
        if library not in closure and version(library):
            closure.add(library)
            required = [line for line in metadata.requires(library) or [] if "extra" not in line]
            waiting += [re.split(r"[^\w.-]", line)[0] for line in required]
    return closure


def is_installed(path: Path, search_path: Iterable[str] | None = None) -> bool:
    """Whether a library's metadata on the search path lists the file, or files in the folder.

    All that lies in site-packages counts, since system packages often list no files.
    """
    if not {"site-packages", "dist-packages"}.isdisjoint(path.parts):
        return True
    path = path.absolute()
    for entry in sys.path if search_path is None else search_path:
        if path.is_relative_to(folder := Path(entry).absolute()):
            with suppress(OSError):
                if path.relative_to(folder) in _listed(folder, folder.stat().st_mtime_ns):
                    return True
    return False


@cache
def _listed(folder: Path, modified: int) -> frozenset[Path]:
    """The time is only there to make the cache notice an installation."""
    files = {
        Path(row[0])
        for record in folder.glob("*.dist-info/RECORD")
        for row in csv.reader(record.read_text("utf-8", "replace").splitlines())
        if row
    }
    return frozenset(files | {parent for file in files for parent in file.parents})
