"""One fingerprint per piece of work, of just what that work depends on."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foldwise.config.designs import Design, TableSize
from foldwise.config.model import ModelConfig
from foldwise.config.resolve import with_paths
from foldwise.config.run import Config
from foldwise.fit.catalog import learner_entry
from foldwise.plan import code
from foldwise.plan.own_code import own_code, own_files
from foldwise.store.digests import digest
from foldwise.store.records import Hasher, Record

# Tables name learners, steps and searchers as text, so whole packages count.
_FITTING_CODE = ("jobs/fit", "split/", "fit/", "steps/")
_SCORING_CODE = ("score/", "config/metrics", "fit/tuning/")
_NOT_FITTING = ("fit/check", "fit/trusted", "compare/", "read/", "checks/", "score/evaluation")
_SETTINGS_OF_SCHEME = {
    "kfold": {"folds", "stratify"},
    "holdout": {"test_size", "stratify"},
    "temporal": {"folds", "stratify"},
}


def source_digests(config: Config, dataset: str, hasher: Hasher) -> list[str | None]:
    settings = config.datasets[dataset]
    return [hasher(Path(path)) for path in (settings.path, settings.test_path) if path]


def read_key(config: Config, dataset: str, sources: list[str | None]) -> str:
    settings = config.datasets[dataset]
    return digest(
        [
            dataset,
            sources,
            [Path(path).name for path in (settings.path, settings.test_path) if path],
            settings.model_dump(exclude={"path", "test_path", "resampling"}),
            own_code(("read/", "jobs/prepare"), ("split/", "checks/")),
            code.versions([*code.READING_LIBRARIES, *code.FITTING_LIBRARIES]),
        ]
    )


def data_key(config: Config, dataset: str, read: str) -> str:
    """Starts with the read key, so that the same reading is found under other splits."""
    splitting = [
        config.seed,
        config.datasets[dataset].resampling.model_dump(exclude={"folds_per_job"}),
        config.comparison.test,
        config.learning_curve,
        own_code(("jobs/prepare",)),
    ]
    return f"{read}-{digest(splitting)}"


def designs_of(config: Config, dataset: str, data: Record | None) -> list[Design]:
    """Until the table has been read, they are those of a small one."""
    return config.designs(dataset, TableSize(**data["size"]) if data else None)


def fit_causes(
    config: Config, dataset: str, model: str, data: Record, user_code: code.UserCode
) -> dict[str, str]:
    """The parts of a model's fingerprint, under the words that explain a rerun."""
    settings = config.models[model]
    resampling = config.datasets[dataset].resampling
    splitting = {"scheme", *_SETTINGS_OF_SCHEME.get(resampling.scheme, {"stratify"})}
    described = settings.model_dump(exclude={"resources", "task", "pickle"})
    if settings.candidates:
        described["params"]["models"] = {
            name: candidate.model_dump(exclude={"resources", "pickle"})
            for name, candidate in settings.candidates.items()
        }
    parts = {
        "the data": _content(data),
        "the seed": config.seed,
        "the resampling": resampling.model_dump(include=splitting),
        "the model's settings": [described, data["positive"] if _scores(settings) else None],
        "the model's code or libraries": [user_code.key, code.versions(code.FITTING_LIBRARIES)],
        "foldwise": own_code(*fitting_code(settings)),
    }
    return {cause: digest(part) for cause, part in parts.items()}


def fitting_code(model: ModelConfig) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Where the code of the model's fits starts, and what that imports but does not run."""
    paths = learner_entry(model).paths.values()
    is_library = all(path.startswith("sklearn.") for path in paths)
    own = () if is_library and not (model.pickle or model.steps) else ("learners/",)
    return (*_FITTING_CODE, *own), _NOT_FITTING + (() if _scores(model) else _SCORING_CODE)


def _scores(model: ModelConfig) -> bool:
    """Whether a metric or the positive class has a say in the fit."""
    chooses = model.tune or model.candidates or "wrapper" in dict(model.named_steps)
    return bool(chooses) or model.threshold is not None


def _content(data: Record) -> list[Any]:
    """Fits depend on what was read and not on the file's bytes, so saving it anew costs no fit."""
    arrays = {name: data["files"][f"{name}.npy"] for name in ("X", *data["row_arrays"])}
    return [data["features"], data["classes"], arrays]


def portable(config: Config, out: Path) -> dict[str, Any]:
    """The config with paths that start at the results folder, as `run.json` holds it."""
    relative = with_paths(config, lambda path: os.path.relpath(path, out))
    return relative.model_dump(exclude={"out"})


def library_versions(user_code: Mapping[str, code.UserCode]) -> dict[str, str | None]:
    found = code.versions([*code.OTHER_LIBRARIES, *code.FITTING_LIBRARIES, *code.READING_LIBRARIES])
    for used in user_code.values():
        found |= dict(sorted(used.versions.items()))
    return found


def run_key(
    config: Config, out: Path, read: Mapping[str, str], user_code: Mapping[str, code.UserCode]
) -> str:
    return digest(
        [
            portable(config, out),
            read,
            {model: used.key for model, used in user_code.items()},
            own_files(),
            library_versions(user_code),
        ]
    )
