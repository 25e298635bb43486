"""Fingerprints of the libraries and user code that a result depends on. Nothing is imported."""

import ast
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from pydantic import BaseModel

from foldwise.config.model import ModelConfig
from foldwise.store.digests import digest, file_digest

READING_LIBRARIES = ("pandas", "pyarrow", "charset-normalizer", "python-calamine")
FITTING_LIBRARIES = ("numpy", "scipy", "scikit-learn")
OTHER_LIBRARIES = ("foldwise", "snakemake", "skops")


class UserCode(BaseModel):
    """What a model uses beyond foldwise and its dependencies."""

    files: dict[str, str | None] = {}
    names: dict[str, str] = {}  # of the modules in those files
    versions: dict[str, str | None] = {}

    @property
    def sources(self) -> dict[str, str | None]:
        """Each module's digest. Leaves the paths out, so that a project can move."""
        return dict(sorted((name, self.files[path]) for path, name in self.names.items()))

    @property
    def key(self) -> str:
        return digest([sorted(map(str, self.files.values())), self.sources, self.versions])

    def changed_files(self) -> list[str]:
        return [path for path, known in self.files.items() if file_digest(Path(path)) != known]


@cache
def version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None


def versions(libraries: Iterable[str]) -> dict[str, str | None]:
    return {library: version(library) for library in libraries}


def user_code(model: ModelConfig, module_folders: Sequence[str]) -> UserCode:
    """Follow the model's imports through the user's own source, down to installed libraries."""
    models = [model, *model.candidates.values()]
    code = UserCode(files={m.pickle: file_digest(Path(m.pickle)) for m in models if m.pickle})
    paths = [name for m in models for name in (m.learner, *dict(m.named_steps))]
    waiting = [path.replace(":", ".") for path in paths if "." in path or ":" in path]
    waiting += [module for m in models if m.pickle for module in _pickled_modules(Path(m.pickle))]
    seen, module_folders = set(), list(module_folders)
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in seen or not top or top in ("foldwise", "sklearn", "numpy", "scipy", "__main__"):
            continue
        seen.add(name)
        specs = list(_specs_along(name, module_folders))
        is_local = PathFinder.find_spec(top, module_folders) is not None
        if not specs or (top in sys.stdlib_module_names and not is_local):
            continue
        libraries = _libraries_by_module().get(top, [])
        code.versions |= versions(_with_requirements(libraries))
        for spec in specs:
            source = Path(spec.origin or "")
            is_installed = libraries and {"site-packages", "dist-packages"} & set(source.parts)
            if source.is_file() and not is_installed and str(source) not in code.files:
                code.files[str(source)] = file_digest(source)
                code.names[str(source)] = spec.name
                nodes = _nodes_of(source)
                waiting += _imports_in(nodes, spec.parent or "")
                module_folders += _folders_added_to_path(nodes, source)
    return code


def _specs_along(name: str, module_folders: Sequence[str]) -> Iterator[ModuleSpec]:
    """The modules that importing a dotted name would run."""
    top, *rest = name.split(".")
    try:
        spec = PathFinder.find_spec(top, list(module_folders)) or find_spec(top)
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


def _nodes_of(source: Path) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(source.read_bytes())))
    except (SyntaxError, ValueError):
        return []  # compiled or broken source; importing it will tell the user of the latter


def _imports_in(nodes: Sequence[ast.AST], package: str) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)


def _folders_added_to_path(nodes: Sequence[ast.AST], source: Path) -> list[str]:
    """Where a module that edits `sys.path` may look: its folder, the one above, or one it names."""
    if not any(isinstance(n, ast.Attribute) and ast.unparse(n) == "sys.path" for n in nodes):
        return []
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    named = [*texts, *(text.lstrip("/") for text in texts), ""]
    folders = (base / name for base in source.parents[:2] for name in named)
    return [str(folder) for folder in folders if os.path.isdir(folder)]  # noqa: PTH112  (Path's raises on long text)


def _pickled_modules(path: Path) -> Iterator[str]:
    """Any text in a pickle may be a module's name. Those that are not find no module."""
    import pickletools

    try:
        for _, argument, _ in pickletools.genops(path.read_bytes()):
            if isinstance(argument, str) and re.fullmatch(r"[A-Za-z_][\w.]*", argument):
                yield argument
    except (OSError, ValueError):
        return  # loading it will tell the user


@cache
def _libraries_by_module() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


def _with_requirements(libraries: Iterable[str]) -> set[str]:
    found: set[str] = set()
    waiting = list(libraries)
    while waiting:
        library = waiting.pop()
        if library not in found and version(library):
            found.add(library)
            required = [line for line in metadata.requires(library) or [] if "extra" not in line]
            waiting += [re.split(r"[^\w.-]", line)[0] for line in required]
    return found
