"""Importing on first use, so that tables and packages can name heavy code and stay light."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any

_resolved = cache(resolve_name)


def lazy(path: str) -> Callable[..., Any]:
    """Stand in for the function at `module:name` within foldwise."""
    return lambda *arguments, **keywords: _resolved(f"foldwise.{path}")(*arguments, **keywords)


def lazy_exports(package: str, names: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """A package's `__getattr__`, which offers these names, listed by their module within it."""
    module_of = {name: module for module, its_names in names.items() for name in its_names}

    def exported(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return resolve_name(f"{package}.{module_of[name]}:{name}")

    return exported
