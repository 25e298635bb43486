"""How well will each model do on new data, how sure is that, and is one really better?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from foldwise.errors import InputError

if TYPE_CHECKING:
    from foldwise.api import evaluate
    from foldwise.finalize.model import FinalModel, load_model
    from foldwise.results import Results, load

__all__ = ["FinalModel", "InputError", "Results", "evaluate", "load", "load_model"]

# Imported on first use, so that the command starts without pandas.
_HOMES = {
    "evaluate": "api",
    "load": "results",
    "Results": "results",
    "load_model": "finalize.model",
    "FinalModel": "finalize.model",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("foldwise")
    if name not in _HOMES:
        raise AttributeError(f"module 'foldwise' has no attribute {name!r}")
    return getattr(import_module(f"foldwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
