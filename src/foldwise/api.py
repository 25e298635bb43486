"""`foldwise.evaluate`: the command, for Python."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python

from foldwise.config.base import as_list
from foldwise.config.dataset import NAMING_COLUMNS, DatasetConfig
from foldwise.config.load import Overrides, configure, settings_of
from foldwise.config.resampling import Resampling
from foldwise.config.resolve import absolute, results_folder
from foldwise.config.run import Config
from foldwise.errors import InputError, suggest
from foldwise.files import atomic, file_name
from foldwise.read.formats.stored import storable
from foldwise.results import Results, load
from foldwise.store.folder import FORMAT_VERSION, Folder
from foldwise.store.lock import claim
from foldwise.store.records import read_record

_EXIT_BAD_INPUT = 2
_SECTIONS = {
    "dataset": set(DatasetConfig.model_fields) - {"path", "builtin", "resampling"},
    "resampling": set(Resampling.model_fields),
    "top": set(Config.model_fields) - {"datasets", "models", "metrics", "out"},
}


def evaluate(
    frame_or_path: pd.DataFrame | str | Path,
    target: str | None = None,
    models: Mapping[str, Any] | Sequence[Any] | str | None = None,
    out: str | Path | None = None,
    *,
    metric: str | None = None,
    metrics: Sequence[str] | None = None,
    cores: int | None = None,
    name: str = "data",
    profile: str | None = None,
    snakemake_args: Sequence[str] = (),
    **options: Any,
) -> Results:
    """Evaluate models on a DataFrame, a data file or a config file.

    `models` lists learners' names and estimator objects, or maps names to those or to a model's
    settings. `name` is a DataFrame's name as a dataset. `options` are the config's keys for a
    dataset (`task`, `group`, ...), for resampling (`scheme`, `folds`, ...) and for the run
    (`seed`, `comparison`, ...). Bad input raises `InputError`; a failed model gives a warning.
    """
    if isinstance(target, pd.Series | np.ndarray | list):
        raise InputError("`target` is a column's name. Add the values to the table as a column.")
    overrides = _overrides(options | ({} if target is None else {"target": target}))
    if out is not None:
        overrides.top["out"] = str(out)
    if listed := [*_listed(metric), *_listed(metrics)]:
        overrides.metrics = list(dict.fromkeys(listed))

    is_frame = isinstance(frame_or_path, pd.DataFrame)
    if not is_frame and not isinstance(frame_or_path, str | Path):
        raise InputError(f"Give a DataFrame or a path, not {type(frame_or_path).__name__}.")
    settings, base = ({}, Path.cwd()) if is_frame else settings_of(Path(frame_or_path))
    folder = Folder(
        results_folder(settings | ({"out": absolute(out, Path.cwd())} if out else {}), base)
    )
    claim(folder)
    if is_frame:
        frame = _with_named_levels(frame_or_path, overrides.dataset)
        settings["datasets"] = {name: {"path": _store_frame(frame, name, folder)}}
    if isinstance(models, str):
        models = [model.strip() for model in models.split(",")]
    if models is not None:
        known = settings.get("models")
        known = known if isinstance(known, dict) else {}
        given = _models(models, known, folder)
        settings["models"], overrides.models = known | given, list(given)
    config = configure(settings, overrides, base)

    arguments = [f"--cores={cores}"] if cores is not None else []
    arguments += [f"--profile={profile}"] if profile else []
    _launch(config, folder, [*arguments, "--", *snakemake_args])
    results = load(folder.out)
    for row in results.models.loc[results.models["status"] == "failed"].itertuples():
        warnings.warn(f"{row.model} failed on {row.dataset}: {row.message}", stacklevel=2)
    return results


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return names.split(",") if isinstance(names, str) else list(names or ())


def _overrides(options: dict[str, Any]) -> Overrides:
    overrides = Overrides()
    for key, value in options.items():
        section = next((name for name, keys in _SECTIONS.items() if key in keys), None)
        if section is None:
            known = sorted(set().union(*_SECTIONS.values(), ["metric", "metrics", "cores"]))
            raise InputError(f"evaluate has no option {key!r}. {suggest(key, known)}")
        if key == "test_path" and value is not None:
            value = absolute(value, Path.cwd())
        if value is not None:
            getattr(overrides, section)[key] = str(value) if key == "positive" else _plain(value)
    return overrides


def _plain(value: Any) -> Any:
    """As a config file would hold it: NumPy values become numbers and lists."""

    def from_numpy(other: Any) -> Any:
        if not hasattr(other, "tolist"):
            raise InputError(
                f"{other!r} is not a plain value for a setting. Pass the estimator object instead."
            )
        return other.tolist()

    return to_jsonable_python(value, fallback=from_numpy)


def _models(
    given: Mapping[str, Any] | Sequence[Any], known: dict[str, Any], folder: Folder
) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return {str(name): _model(model, folder) for name, model in given.items()}
    models: dict[str, Any] = {}
    for model in [given] if hasattr(given, "fit") else given:
        if isinstance(model, str):
            models[model] = known.get(model)
            continue
        name, number = type(model).__name__, 1
        while name in models:
            number += 1
            name = f"{type(model).__name__}_{number}"
        models[name] = _model(model, folder)
    return models


def _model(model: Any, folder: Folder) -> dict[str, Any]:
    if model is None or isinstance(model, str):
        return {"learner": model or ""}
    if isinstance(model, Mapping):
        others = {key: value for key, value in model.items() if key != "learner"}
        return _plain(others) | _model(model.get("learner"), folder)
    if isinstance(model, type):
        raise InputError(f"{model.__name__} is a class. Give {model.__name__}(). (models)")
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(
            f"{model!r} is not an estimator object: it needs `fit` and `predict`. (models)"
        )
    path = _store_input(cloudpickle.dumps(model), "{key}.pickle", folder)
    return {"learner": f"{type(model).__module__}.{type(model).__name__}", "pickle": path}


def _with_named_levels(frame: pd.DataFrame, options: Mapping[str, Any]) -> pd.DataFrame:
    """The index is not used as a feature, but an option may give one of its levels a role."""
    named = [name for key in NAMING_COLUMNS for name in as_list(options.get(key))]
    levels = [n for n in frame.index.names if n is not None and n in named and n not in frame]
    return frame.reset_index(levels) if levels else frame


def _store_frame(frame: pd.DataFrame, name: str, folder: Folder) -> str:
    frame = frame.rename(columns=str).reset_index(drop=True)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"Two columns are called {repeated!r}. Rename one.")
    frame = pd.DataFrame({column: storable(cells) for column, cells in frame.items()})
    return _store_input(frame.to_parquet(), f"{{key}}/{file_name(name)}.parquet", folder)


def _store_input(content: bytes, pattern: str, folder: Folder) -> str:
    """Named by its content, so that no other call can change what a run is reading."""
    key = hashlib.sha256(content).hexdigest()[:20]
    path = folder.inputs / pattern.replace("{key}", key, 1)
    with atomic(path) as scratch:
        scratch.write_bytes(content)
    return str(path)


def _launch(config: Config, folder: Folder, arguments: list[str]) -> None:
    """In a process of its own, since Snakemake takes over the working folder and the signals."""
    earlier = read_record(folder.published)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "config.json"
        path.write_text(
            json.dumps({"format_version": FORMAT_VERSION, "config": config.model_dump()})
        )
        done = subprocess.run(
            [sys.executable, "-P", "-m", "foldwise", "run", str(path), "--quiet", *arguments],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            capture_output=True,
            text=True,
            check=False,
        )
    if done.returncode == _EXIT_BAD_INPUT:
        raise InputError(*done.stderr.splitlines())
    if done.returncode and read_record(folder.published) in (None, earlier):
        raise RuntimeError(done.stderr.strip())
