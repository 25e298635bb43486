"""Functions that are imported when first called, so that a table can name them and stay light."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

_resolved = cache(resolve_name)


def lazy(path: str) -> Callable[..., Any]:
    """Stand in for the function at `module:name` within foldwise."""
    return lambda *arguments, **keywords: _resolved(f"foldwise.{path}")(*arguments, **keywords)
