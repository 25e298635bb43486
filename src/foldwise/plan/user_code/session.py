"""Pickling an object together with the state in memory that it depends on.

A job imports the user's modules afresh. Without this it would lose a variable that was changed
after the import, and scikit-learn's global settings, and so score another model.
"""

import inspect
import io
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import joblib
import sklearn
from joblib.hashing import NumpyHasher

from foldwise.errors import InputError
from foldwise.plan.user_code.modules import code_in, imported_by, users_source

# The settings that can change what an estimator computes, with their defaults.
_SKLEARN_DEFAULTS = {
    "array_api_dispatch": False,
    "assume_finite": False,
    "enable_metadata_routing": False,
    "skip_parameter_validation": False,
    "sparse_interface": "spmatrix",
    "transform_output": "default",
}
_IS_RESTORING = ContextVar("is_restoring", default=True)
_seen: set[str] = set()
changed_variables: dict[str, str] = {}  # those that this process had to restore, with digests


def dumps(given: Any) -> bytes:
    """A pickle that restores the state as it loads, and gives the object."""
    pickler = _NotingPickler()
    try:
        pickler.dump(given)
    except Exception as error:
        raise InputError(
            f"{type(given).__name__} cannot be sent to the jobs, because it cannot be pickled: "
            f"{error}. Create that part inside `fit`."
        ) from error
    variables: dict[str, tuple[str, Any]] = {}
    while waiting := {n: v for n, v in _used_variables(pickler) if n not in variables}:
        for name, value in waiting.items():
            variables[name] = _carried(value, pickler)
    carried = {name: variables[name] for name in sorted(variables) if variables[name][0]}
    left = {name: _outline(variables[name][1]) for name in sorted(variables.keys() - carried)}
    for name in left:  # an outline cannot tell one connection from another
        warnings.warn(
            f"{name.replace(':', '.')} cannot be pickled, so the fits use the value that importing "
            "its module gives it. If you have replaced it, create it inside `fit` instead.",
            stacklevel=1,
        )
    calls = [_Call(_require_unchanged, left)] if left else []
    if (settings := sklearn_settings()) or carried:
        calls.append(_Call(_restore, carried, settings))
    return cloudpickle.dumps(_Call(_last, *calls, given) if calls else given)


def sklearn_settings() -> dict[str, Any]:
    """What `sklearn.set_config` has changed."""
    settings = sklearn.get_config().items()
    return {key: value for key, value in settings if value != _SKLEARN_DEFAULTS.get(key, value)}


@contextmanager
def left_as_it_is() -> Iterator[None]:
    """Load pickles without changing this process, as one must in the user's own."""
    token = _IS_RESTORING.set(False)
    try:
        yield
    finally:
        _IS_RESTORING.reset(token)


def variable_digest(name: str) -> str:
    """Of the present value of `module:variable` or `module:Class.variable`."""
    try:
        return _digest(resolve_name(name))
    except (ImportError, AttributeError):
        return ""


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


def _last(*values: Any) -> Any:
    return values[-1]


def _restore(variables: dict[str, tuple[str, Any]], settings: dict[str, Any]) -> None:
    if not _IS_RESTORING.get():
        return
    sklearn.set_config(**settings)
    for name, (digest, value) in variables.items():
        if name not in _seen and variable_digest(name) != digest:
            module, _, path = name.partition(":")
            owner, _, attribute = path.rpartition(".")
            setattr(resolve_name(f"{module}:{owner}"), attribute, value)
            changed_variables[name] = digest
        _seen.add(name)


def _require_unchanged(outlines: dict[str, str]) -> None:
    """Only a job knows what importing a module gives its variables."""
    for name, outline in outlines.items() if _IS_RESTORING.get() else ():
        if name in _seen:  # a fit may have changed it since
            continue
        with suppress(AttributeError):
            if _outline(resolve_name(name)) == outline:
                _seen.add(name)
                continue
        raise InputError(
            f"{name.replace(':', '.')} was changed after its module was imported, and it cannot be "
            "pickled, so the fits would use another value. Set it in the module's file, or create "
            "the part that cannot be pickled inside `fit`."
        )


class _Outliner(NumpyHasher):
    """Takes a part that cannot be pickled by its `repr`, without any address."""

    def save(self, part: Any) -> None:
        try:
            super().save(part)
        except Exception:
            super().save(re.sub(r"0x[0-9a-fA-F]+", "", repr(part)))


def _outline(value: Any) -> str:
    return str(_Outliner().hash(value))


class _NotingPickler(cloudpickle.Pickler):
    """Notes the modules that a job will import, and the names that the code mentions."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.modules: set[str] = set()
        self.names: set[str] = set()
        self.files: dict[str, Path | None] = {}  # of the modules that were looked at, if own

    def note(self, code: CodeType, package: str = "") -> None:
        self.names |= _names_in(code)
        self.modules |= imported_by(code, package)

    def reducer_override(self, part: Any) -> Any:
        reduced = super().reducer_override(part)
        if isinstance(part, CodeType):
            self.note(part)
        elif isinstance(part, ModuleType):
            self.modules.add(part.__name__)
        elif reduced is NotImplemented and isinstance(part, type | FunctionType):
            self.modules |= {each.__module__ for each in getattr(part, "__mro__", [part])}
        return reduced


def _carried(value: Any, pickler: _NotingPickler) -> tuple[str, Any]:
    """With no digest for what cannot be pickled, such as a connection: a job opens its own."""
    try:
        pickler.dump(value)
    except Exception:
        return "", value
    # The order of a set differs between processes, which would change the model's fingerprint.
    is_set = type(value) in (set, frozenset)
    return _digest(value), _Call(type(value), sorted(value, key=repr)) if is_set else value


def _digest(value: Any) -> str:
    with suppress(Exception):
        return str(joblib.hash(value))
    with suppress(Exception):  # such as a lambda or a module
        return str(joblib.hash(cloudpickle.dumps(value)))
    return ""


def _used_variables(pickler: _NotingPickler) -> Iterator[tuple[str, Any]]:
    while waiting := pickler.modules - pickler.files.keys():
        for name in waiting:
            pickler.files[name] = file = users_source(name)
            if file is not None:
                package = name if file.stem == "__init__" else name.rpartition(".")[0]
                module = sys.modules.get(name)
                for code in _checked_code(module, file) if module else code_in(file):
                    pickler.note(code, package)
    for module in filter(None, [sys.modules.get(n) for n, file in pickler.files.items() if file]):
        for name, value in list(vars(module).items()):
            if name in pickler.names and not name.startswith("__"):
                yield f"{module.__name__}:{name}", value
            if _is_defined_in(module, value) and isinstance(value, type):
                yield from _class_variables(value, f"{module.__name__}:{name}", pickler.names)


def _class_variables(kind: type, path: str, names: set[str]) -> Iterator[tuple[str, Any]]:
    for name, value in vars(kind).items():
        is_patched = isinstance(value, FunctionType) and value.__module__ == "__main__"
        is_data = name in names and not name.startswith("__") and not hasattr(value, "__get__")
        if is_patched or is_data:
            yield f"{path}.{name}", value


def _is_defined_in(module: ModuleType, value: Any) -> bool:
    return isinstance(value, type | FunctionType) and value.__module__ == module.__name__


def _checked_code(module: ModuleType, file: Path) -> list[CodeType]:
    """The code of the module's functions and classes, which must still be that of its file."""
    stored = code_in(file)[1:]
    shapes = set(map(_shape, stored))
    defined = [value for value in vars(module).values() if _is_defined_in(module, value)]
    members = [m for kind in defined if isinstance(kind, type) for m in vars(kind).values()]
    for function in (f for f in [*defined, *members] if isinstance(f, FunctionType)):
        code = getattr(inspect.unwrap(function), "__code__", function.__code__)
        if Path(code.co_filename) == file and _shape(code) not in shapes:
            raise InputError(
                f"{file} was edited after it was imported, so the jobs would run another "
                f"{code.co_qualname} than your object does. Reload the module and create the "
                "object again, or restart Python."
            )
    return stored


def _shape(code: CodeType) -> tuple[Any, ...]:
    """What the code does, wherever in its file it stands."""
    constants = tuple(_shape(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.co_qualname, code.co_code, code.co_names, constants


def _names_in(code: CodeType) -> set[str]:
    """Its text counts too, for `getattr(module, "name")`."""
    return {*code.co_names, *(text for text in code.co_consts if isinstance(text, str))}
