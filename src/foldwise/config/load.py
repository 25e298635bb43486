"""The settings of a run, from a config or data file and the options given with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from foldwise.config.resolve import absolute, dataset_name, resolve
from foldwise.config.run import Config
from foldwise.config.yaml_file import read_yaml
from foldwise.errors import InputError
from foldwise.files import read_json

CONFIG_SUFFIXES = (".yaml", ".yml", ".json")
EXAMPLE = {"datasets": {"breast_cancer": {"builtin": "breast_cancer"}}}


@dataclass
class Overrides:
    """Options that win over the config. Their paths start at the working folder."""

    top: dict[str, Any] = field(default_factory=dict)
    dataset: dict[str, Any] = field(default_factory=dict)
    resampling: dict[str, Any] = field(default_factory=dict)
    models: list[str] | None = None
    metrics: list[str] | None = None


def load_config(source: Path | None, overrides: Overrides) -> Config:
    settings, folder = settings_of(source) if source else (EXAMPLE, Path.cwd())
    return resolve(apply_overrides(settings, overrides), folder)


def settings_of(source: Path) -> tuple[dict[str, Any], Path]:
    """The settings, and the folder at which their relative paths start."""
    if source.suffix.lower() in CONFIG_SUFFIXES:
        return read_settings(source), source.parent
    return {"datasets": {dataset_name(source): {"path": str(source)}}}, Path.cwd()


def read_settings(path: Path) -> dict[str, Any]:
    """A config file's settings, or those that a `run.json` records."""
    settings = read_yaml(path)
    # JSON spells some text and numbers in ways that YAML reads differently.
    is_run = path.suffix == ".json" and settings.keys() >= {"format_version", "config"}
    return read_json(path)["config"] if is_run else settings


def apply_overrides(settings: Mapping[str, Any], overrides: Overrides) -> dict[str, Any]:
    settings = {**settings, **overrides.top}
    if "out" in overrides.top:
        settings["out"] = str(absolute(overrides.top["out"], Path.cwd()))
    if overrides.models is not None:
        known = settings.get("models")
        known = known if isinstance(known, dict) else {}
        settings["models"] = {name: known.get(name) for name in overrides.models}
    if overrides.metrics is not None:
        settings["metrics"] = overrides.metrics
    if overrides.dataset or overrides.resampling:
        settings["datasets"] = {
            name: _override_dataset(_mapping(dataset, f"datasets.{name}"), overrides)
            for name, dataset in _mapping(settings.get("datasets"), "datasets").items()
        }
    return settings


def _override_dataset(dataset: dict[str, Any], overrides: Overrides) -> dict[str, Any]:
    resampling = _mapping(dataset.get("resampling"), "resampling") | overrides.resampling
    return dataset | overrides.dataset | {"resampling": resampling}


def _mapping(given: Any, key: str) -> dict[str, Any]:
    if not isinstance(given, dict | None):
        raise InputError(f"Write `key: value` entries here. ({key})")
    return given or {}
