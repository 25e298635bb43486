"""Which batches of splits a model needs, and which of them are stored."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from foldwise.config.designs import Design
from foldwise.store.digests import file_digest
from foldwise.store.records import Hasher, check_record


class Batch(NamedTuple):
    """The unit in which fits are planned and stored: one fold, or a few of leave-one-out."""

    design: str
    repeat: int
    number: int


@dataclass
class StoredBatches:
    files: dict[Batch, Path] = field(default_factory=dict)
    damaged: dict[Path, list[Path]] = field(default_factory=dict)  # by the record that names them


def batches_of(designs: Iterable[Design]) -> list[Batch]:
    return [
        Batch(design.name, repeat, number)
        for design in designs
        for repeat in range(design.repeats)
        for number in range(design.batches)
    ]


def stored_batches(fits: Path, hasher: Hasher = file_digest) -> StoredBatches:
    """Two runs may have stored the same batch. Either copy will do."""
    stored = StoredBatches()
    for path in sorted(fits.glob("part-*.json")):
        record, damaged = check_record(path, hasher)
        if damaged:
            stored.damaged[path] = damaged
        for batch in record["batches"] if record else ():
            stored.files.setdefault(Batch(*batch), path.with_suffix(".parquet"))
    return stored
