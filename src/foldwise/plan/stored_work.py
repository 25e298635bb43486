"""Comparing a config with what the results folder holds. Surveying writes nothing."""

from dataclasses import dataclass, field
from pathlib import Path

from foldwise import limits
from foldwise.config.run import Config
from foldwise.errors import InputError
from foldwise.plan import keys
from foldwise.plan.code import UserCode, user_code
from foldwise.store.batches import batches_of, stored_batches
from foldwise.store.digests import RememberedDigests, digest
from foldwise.store.folder import DATA_RECORD, FINAL_RECORD, SKIP_RECORD, Folder
from foldwise.store.records import Record, check_record, read_record

_READ_AGAIN = "the data or its settings changed (if it reads as the same table, no fit is repeated)"


@dataclass
class Work:
    """One model on one dataset."""

    dataset: str
    model: str
    total: int  # batches
    pending: list[int]  # positions among them
    reason: str = ""
    only_if: str | None = None  # the task that the model needs, while the data's is unknown
    fits: Path | None = None  # unknown until the data has been read


@dataclass
class StoredWork:
    config: Config
    folder: Folder
    hasher: RememberedDigests
    user_code: dict[str, UserCode]
    published: Record | None
    data: dict[str, Record | None] = field(default_factory=dict)  # None until it has been read
    read_keys: dict[str, str] = field(default_factory=dict)
    work: list[Work] = field(default_factory=list)
    damaged: dict[Path, list[Path]] = field(default_factory=dict)  # by the record that names them
    altered: list[Path] = field(default_factory=list)  # published files

    @property
    def is_up_to_date(self) -> bool:
        if not self.published or not self.published["is_complete"] or self.damaged or self.altered:
            return False
        key = keys.run_key(self.config, self.folder.out, self.read_keys, self.user_code)
        return bool(self.published["key"] == key)


def survey(config: Config) -> StoredWork:
    _refuse_too_many_batches(config)
    folder = Folder(Path(str(config.out)))
    found = StoredWork(
        config,
        folder,
        RememberedDigests(folder.work / "digests.json"),
        {name: user_code(model, config.python_path) for name, model in config.models.items()},
        read_record(folder.published),
    )
    for dataset in config.datasets:
        data = found.data[dataset] = _survey_data(found, dataset)
        found.work += [_survey_model(found, dataset, model, data) for model in config.models]
    for name, expected in (found.published or {"published": {}})["published"].items():
        if found.hasher(folder.out / name) != expected:
            found.altered.append(folder.out / name)
    return found


def _refuse_too_many_batches(config: Config) -> None:
    designs = [design for dataset in config.datasets for design in config.designs(dataset)]
    count = len(config.models) * sum(design.repeats * design.batches for design in designs)
    if count > limits.BATCHES:
        raise InputError(
            f"This run has {count:,} fits, over the limit of {limits.BATCHES:,}. "
            "Use fewer repeats, folds, models or datasets. (resampling)"
        )


def _survey_data(found: StoredWork, dataset: str) -> Record | None:
    """What an earlier run learned by reading the same data in the same way."""
    sources = keys.source_digests(found.config, dataset, found.hasher)
    read = found.read_keys[dataset] = keys.read_key(found.config, dataset, sources)
    _note_damage(found, found.folder.data(keys.data_key(found.config, dataset, read)) / DATA_RECORD)
    readings = found.folder.data(read).parent.glob(f"{read}-*/{DATA_RECORD}")
    return next(filter(None, map(read_record, readings)), None)


def _note_damage(found: StoredWork, record: Path) -> None:
    if damaged := check_record(record, found.hasher)[1]:
        found.damaged[record] = damaged


def _survey_model(found: StoredWork, dataset: str, model: str, data: Record | None) -> Work:
    batches = batches_of(keys.designs_of(found.config, dataset, data))
    earlier_models = (found.published or {"causes": {}})["causes"].get(dataset)
    if data is None:
        reason = "the data is new" if earlier_models is None else _READ_AGAIN
        everything = list(range(len(batches)))
        return Work(
            dataset, model, len(batches), everything, reason, found.config.models[model].task
        )

    causes = keys.fit_causes(found.config, dataset, model, data, found.user_code[model])
    fits = found.folder.fits(dataset, model, digest(causes))
    if found.config.models[model].task not in (None, data["task"]) or read_record(
        fits / SKIP_RECORD
    ):
        return Work(dataset, model, 0, [], fits=fits)
    stored = stored_batches(fits, found.hasher)
    found.damaged |= stored.damaged
    _note_damage(found, fits / FINAL_RECORD)
    pending = [position for position, batch in enumerate(batches) if batch not in stored.files]

    earlier = (earlier_models or {}).get(model)
    if stored.damaged:
        reason = "stored fits are damaged"
    elif earlier and (changed := [cause for cause in causes if causes[cause] != earlier[cause]]):
        reason = f"{' and '.join(changed)} changed"
    elif found.published and [dataset, model] in found.published["failed"]:
        reason = "it failed last time"
    elif earlier or stored.files:
        reason = "these splits are not stored yet"
    else:
        reason = "the model is new"
    return Work(dataset, model, len(batches), pending, reason, fits=fits)
