"""Telling the files of installed libraries from the user's own."""

import csv
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path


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
