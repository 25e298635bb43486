"""How well will each model do on new data, how sure is that, and is one really better?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from foldwise.errors import InputError
from foldwise.lazy import lazy_exports

if TYPE_CHECKING:
    from foldwise.api import evaluate
    from foldwise.finalize.model import FinalModel, load_model
    from foldwise.results import Results, load

    __version__: str

__all__ = ["FinalModel", "InputError", "Results", "evaluate", "load", "load_model"]

# Imported on first use, so that the command starts without pandas.
_exported = lazy_exports(
    __name__,
    {
        "api": ("evaluate",),
        "finalize.model": ("FinalModel", "load_model"),
        "results": ("Results", "load"),
    },
)


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("foldwise")
        return _exported(name)


def __dir__() -> list[str]:
    return __all__
