"""Loading stored files that hold the names which foldwise's classes had in an earlier version."""

import io
import json
import pickle
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

# From a stored name to today's: a class or function, or a module that moved whole.
# No entry is ever removed. When its target moves again, the entry follows it.
RENAMED: dict[str, str] = {
    "foldwise.fit.added_columns": "foldwise.fit.transforms",
    "foldwise.fit.fitted.CommonLevels": "foldwise.fit.transforms.CommonLevels",
    "foldwise.fit.fitted.KeptColumns": "foldwise.fit.transforms.KeptColumns",
    "foldwise.fit.fitted.NamedColumns": "foldwise.fit.transforms.NamedColumns",
    "foldwise.fit.fitted.ScaledNumbers": "foldwise.fit.transforms.ScaledNumbers",
    "foldwise.fit.fitted.SparseRows": "foldwise.fit.transforms.SparseRows",
    "foldwise.fit.fitted.TextAlone": "foldwise.fit.transforms.TextAlone",
    "foldwise.given.session": "foldwise.plan.user_code.session",
}

_SKOPS_SCHEMA = "schema.json"


class Migration:
    """The target in `RENAMED` of a class that is gone, or whose attributes have changed.

    It is loaded in place of the stored object, and turns into the one that `migrated` returns.
    """

    def migrated(self, state: dict[str, Any]) -> Any:
        """Today's object, from the stored attributes. Objects in them are migrated already."""
        raise NotImplementedError

    def __setstate__(self, state: dict[str, Any]) -> None:
        today = self.migrated(dict(state))
        self.__dict__.update(vars(today))
        self.__class__ = type(today)


def current_name(stored: str) -> str:
    """Today's dotted name of a class or function."""
    module, _, name = stored.rpartition(".")
    return RENAMED.get(stored) or (f"{RENAMED[module]}.{name}" if module in RENAMED else stored)


def _current_place(module: str, name: str) -> tuple[str, str]:
    outer, dot, member = name.partition(".")  # a pickle may name a method or an inner class
    module, _, outer = current_name(f"{module}.{outer}").rpartition(".")
    return module, outer + dot + member


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(*_current_place(module, name))


def unpickle(source: bytes | BinaryIO) -> Any:
    """Load a pickle, or the next one in a file, with today's classes."""
    return _Unpickler(io.BytesIO(source) if isinstance(source, bytes) else source).load()


def with_current_names(skops_file: Path) -> bytes:
    """The content of a skops archive, with today's names in its schema."""
    content = io.BytesIO()
    with zipfile.ZipFile(skops_file) as stored, zipfile.ZipFile(content, "w") as renamed:
        for member in stored.namelist():
            data = stored.read(member)
            if member == _SKOPS_SCHEMA:
                data = json.dumps(json.loads(data, object_hook=_renamed_node)).encode()
            renamed.writestr(member, data)
    return content.getvalue()


def _renamed_node(node: dict[str, Any]) -> dict[str, Any]:
    module, name = node.get("__module__"), node.get("__class__")
    if isinstance(module, str) and isinstance(name, str):
        node["__module__"], node["__class__"] = _current_place(module, name)
    return node
