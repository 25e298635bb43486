"""Where a module is, whose it is, and what it imports. Nothing here imports a module."""

import dis
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType
from typing import Literal

from foldwise.libraries import is_installed

Owner = Literal["foldwise", "library", "python", "user"]

PACKAGE = Path(__file__).parents[2]
_STANDARD_LIBRARY = (sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"))
_IMPORTING_BY_TEXT = {"import_module", "__import__", "modules"}


def owner_of(file: Path, search_path: Iterable[str] | None = None) -> Owner:
    """Whose code a file is."""
    if file.is_relative_to(PACKAGE):
        return "foldwise"
    if is_installed(file, search_path):
        return "library"
    return "python" if any(map(file.is_relative_to, _STANDARD_LIBRARY)) else "user"


def specs_along(name: str, folders: Sequence[str]) -> Iterator[ModuleSpec]:
    """The modules that importing a dotted name would run, with `folders` searched first."""
    top, *rest = name.split(".")
    try:
        spec = PathFinder.find_spec(top, list(folders)) or find_spec(top)
    except ValueError:
        return
    while spec:
        yield spec
        if not rest or not spec.submodule_search_locations:
            return
        parent, folders = spec.name, list(spec.submodule_search_locations)
        # Asked by its bare name, since a dotted one needs its parent imported.
        spec = PathFinder.find_spec(rest.pop(0), folders)
        if spec:
            spec.name = f"{parent}.{spec.name}"


def users_source(name: str) -> Path | None:
    """The source file of a module, if this process would take it from the user's own code."""
    if (module := sys.modules.get(name)) is not None:
        loader = getattr(module, "__loader__", None)
    else:
        loader = next((s.loader for s in specs_along(name, sys.path) if s.name == name), None)
    if name == "__main__" or type(loader) is not SourceFileLoader:
        return None
    file = Path(loader.path).absolute()
    return file if owner_of(file) == "user" else None


def code_in(file: Path) -> list[CodeType]:
    """The code of the module itself, and then that of its functions and classes."""
    try:
        return list(_nested(compile(file.read_bytes(), str(file), "exec", dont_inherit=True)))
    except (OSError, SyntaxError, ValueError):
        return []  # compiled or broken source; importing it will tell the user of the latter


def imported_by(code: CodeType, package: str = "") -> set[str]:
    """The names that may be modules which the code imports, with their packages."""
    names = set(_import_statements(code))
    if _IMPORTING_BY_TEXT & set(code.co_names):
        names |= {text for text in code.co_consts if isinstance(text, str)}
    modules = set()
    for name in names:
        with suppress(ImportError):  # a relative import outside a package
            parts = resolve_name(name, package).split(".")
            if all(part.isidentifier() for part in parts):
                modules |= {".".join(parts[: end + 1]) for end in range(len(parts))}
    return modules


def _import_statements(code: CodeType) -> Iterator[str]:
    if dis.opmap["IMPORT_NAME"] not in code.co_code[::2]:  # disassembling is slow
        return
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield (name := "." * level.argval + step.argval)
            stem = f"{name}." if step.argval else name
            yield from (stem + member for member in members.argval or () if member != "*")


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
