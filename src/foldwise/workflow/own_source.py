"""Importing the user's modules from the source that was fingerprinted.

Python trusts cached bytecode if the source has its old size and time, whatever it holds.
"""

import sys
from collections.abc import Collection, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType


class _Uncached(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _Finder:
    def __init__(self, files: Collection[str]) -> None:
        self.files = files

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if (
            spec is None
            or spec.origin not in self.files
            or type(spec.loader) is not SourceFileLoader
        ):
            return None
        spec.loader = _Uncached(name, spec.loader.path)
        return spec


def import_from_source(files: Collection[str]) -> None:
    if files:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder(files))
