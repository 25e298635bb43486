"""Fingerprints of foldwise's own code, by following its imports in the text."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from foldwise.store.digests import digest, file_digest

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(r"^ *from foldwise\.?([\w.]*) import (\([^)]*\)|[^#\n]*)", re.MULTILINE)
# These word messages, or decide what runs and where it is kept. They shape no number.
_BYSTANDERS = ("plan/", "errors", "limits", "wording", "files", "store/folder", "__init__")


@cache
def own_files() -> dict[str, str | None]:
    paths = sorted(path for path in _PACKAGE.rglob("*.*") if path.suffix != ".pyc")
    return {path.relative_to(_PACKAGE).as_posix(): file_digest(path) for path in paths}


@cache
def own_code(starts: tuple[str, ...], without: tuple[str, ...] = ()) -> str:
    return digest({name: own_files()[name] for name in reached(starts, without)})


def reached(starts: tuple[str, ...], without: tuple[str, ...] = ()) -> set[str]:
    """The files whose paths start so, and all that they import, but for those `without`."""
    found: set[str] = set()
    waiting = [name for name in own_files() if name.startswith(starts) and name.endswith(".py")]
    while waiting:
        name = waiting.pop()
        if name not in found and not name.startswith(_BYSTANDERS + without):
            found.add(name)
            waiting += [home for module, item in _imports(name) for home in _homes(module, item)]
    return found


@cache
def _imports(name: str) -> list[tuple[str, str]]:
    return [
        (module.replace(".", "/"), item)
        for module, items in _IMPORT.findall((_PACKAGE / name).read_text(encoding="utf-8"))
        for item in re.findall(r"(\w+)(?: as \w+)?", items)
    ]


def _homes(module: str, item: str) -> Iterator[str]:
    """Of a package, only the module that defines the item."""
    files, package = own_files(), f"{module}/__init__.py"
    inside = f"{module}/{item}".lstrip("/")
    if found := [
        n for n in (f"{module}.py", f"{inside}.py", f"{inside}/__init__.py") if n in files
    ]:
        yield found[0]
    elif package in files:
        passed_on = [home for home, name in _imports(package) if name == item and home != module]
        yield from _homes(passed_on[0], item) if passed_on else [package]
