"""Finding the user's own modules, and those that code imports only as it runs."""

import dis
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType

from foldwise.libraries import is_installed

_IMPORTING_BY_TEXT = {"import_module", "__import__", "modules"}


def own_file(name: str) -> Path | None:
    """The source of a module that is the user's own. This imports nothing."""
    parts = name.split(".")
    if parts[0] in ("__main__", "foldwise") or not all(part.isidentifier() for part in parts):
        return None
    if (module := sys.modules.get(name)) is None:
        stems = (Path(folder, *parts).absolute() for folder in sys.path)
        files = (file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")))
        file = next(filter(Path.is_file, files), None)
    else:
        is_source = type(getattr(module, "__loader__", None)) is SourceFileLoader
        file = Path(str(module.__file__)) if is_source else None
    if file is None or is_installed(file):
        return None
    return None if file.is_relative_to(sysconfig.get_path("stdlib")) else file


def code_in(file: Path) -> list[CodeType]:
    """That of the module itself, and then that of its functions and classes."""
    try:
        return list(_nested(compile(file.read_bytes(), str(file), "exec", dont_inherit=True)))
    except (OSError, SyntaxError):
        return []


def imported_by(code: CodeType, package: str = "") -> set[str]:
    """The names that may be modules which the code imports, with their packages."""
    names = set()
    if _IMPORTING_BY_TEXT & set(code.co_names):
        names = {text for text in code.co_consts if isinstance(text, str)}
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            names.add(name := "." * level.argval + step.argval)
            stem = f"{name}." if step.argval else name
            names |= {stem + member for member in members.argval or ()}
    found = set()
    for name in names:
        with suppress(ImportError):  # a relative import outside a package
            parts = resolve_name(name, package).split(".")
            found |= {".".join(parts[: end + 1]) for end in range(len(parts))}
    return found


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
