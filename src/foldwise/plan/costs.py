"""How long a model's fits take: as earlier ones did, or else by a guess from the table's size."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from foldwise.config.run import Config
from foldwise.fit.catalog import cost_of
from foldwise.plan.sources import files_of
from foldwise.plan.stored_work import StoredWork, Work
from foldwise.store.records import read_record

# Of one fit of `tree`, the unit of the catalog's costs.
_SECONDS_PER_FIT = 0.002
_SECONDS_PER_BYTE = 6e-8
_BUILTIN_BYTES = 100_000
_PACKED = (".parquet", ".gz", ".zip", ".xlsx", ".ods")
_USUAL_PACKING = 5
_BYTES_PER_LEAVE_ONE_OUT_FIT = 500  # a batch has a fit for every tenth row
_MOST_PARTS_READ = 5


class Cost(NamedTuple):
    seconds: float  # of the batches that are still to fit
    is_measured: bool


def source_bytes(config: Config, dataset: str) -> int:
    """About the table's size as text."""
    path = config.datasets[dataset].path
    files = files_of(Path(path)) if path else []
    sizes = [f.stat().st_size * (_USUAL_PACKING if f.suffix in _PACKED else 1) for f in files]
    return sum(sizes) or _BUILTIN_BYTES


def cost_of_work(found: StoredWork, work: Work, size: int) -> Cost:
    if not work.pending:
        return Cost(0, True)
    if (measured := _measured(found, work)) is not None:
        return Cost(measured * len(work.pending), True)
    config = found.config
    seconds = cost_of(config.models[work.model]) * (_SECONDS_PER_FIT + _SECONDS_PER_BYTE * size)
    if config.datasets[work.dataset].resampling.scheme == "loo":
        seconds *= max(1, size / _BYTES_PER_LEAVE_ONE_OUT_FIT)
    return Cost(seconds * len(work.pending), False)


def _measured(found: StoredWork, work: Work) -> float | None:
    """Seconds per batch: of these very fits, or of the latest of this model on this dataset."""
    own = list(work.fits.glob("part-*.json")) if work.fits else []
    parts = own or list(found.folder.all_fits(work.dataset, work.model).glob("*/part-*.json"))
    with suppress(OSError):
        parts.sort(key=lambda path: path.stat().st_mtime, reverse=True)
    latest = [path for path in parts[:_MOST_PARTS_READ] if path.parent == parts[0].parent]
    timed = [record for record in map(read_record, latest) if record and "seconds" in record]
    batches = sum(len(record["batches"]) for record in timed)
    return sum(record["seconds"] for record in timed) / batches if batches else None
