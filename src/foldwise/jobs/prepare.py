"""Read, encode, split and check one dataset, unless that is stored already."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from foldwise.checks import run_checks
from foldwise.config.designs import MAIN
from foldwise.config.run import Config
from foldwise.domain import Check, Partition
from foldwise.errors import InputError
from foldwise.files import atomic, copy
from foldwise.plan.job import Job
from foldwise.plan.keys import data_key, read_key, source_digests
from foldwise.plan.outcomes import Prepared
from foldwise.read import read_dataset
from foldwise.split import in_effect, partition, size_of
from foldwise.store.data import SPLITS_FILE, TABLE_FILE, write_arrays
from foldwise.store.digests import file_digest
from foldwise.store.folder import DATA_RECORD, table_path
from foldwise.store.records import check_record, write_record
from foldwise.store.tables import write_parquet

_AS_LEAVE_ONE_OUT = Check(
    "leave_one_out",
    None,
    "With a fold for each row or group, every repeat has the same splits, so one repeat is "
    "scored, as leave-one-out. Set resampling.scheme (--scheme) to loo, or use fewer folds.",
)


def prepare_dataset(job: Job) -> None:
    """Bad input is an outcome here, so that the faults of all datasets are told together."""
    config, name = job.run.config, job.dataset
    changed_at = source_digests(config, name, _change_time)
    sources = source_digests(config, name, file_digest)
    read = read_key(config, name, sources)
    key = data_key(config, name, read)
    path = job.run.folder.data(key)
    try:
        if check_record(path / DATA_RECORD)[0] is None:
            _store(config, name, changed_at, path)
    except InputError as error:
        Prepared(name, list(error.problems)).write(job.output)
        return
    copy(path / TABLE_FILE, table_path(job.run.stage, "data", name))
    copy(path / SPLITS_FILE, table_path(job.run.stage, "splits", name))
    Prepared(name, key=key, read_key=read, sources=sources).write(job.output)


def _store(config: Config, name: str, changed_at: list[str | None], path: Path) -> None:
    settings = config.datasets[name]
    dataset = read_dataset(name, settings)
    if source_digests(config, name, _change_time) != changed_at:
        raise InputError(f"The data of {name} changed while it was read. Run the command again.")
    size = size_of(dataset.rows)
    try:
        partitions = {
            design.name: [
                partition(dataset.rows, settings.resampling, config.seed, design, repeat)
                for repeat in range(design.repeats)
            ]
            for design in config.designs(name, size)
        }
    except InputError as error:
        raise InputError(*(f"{name}: {problem}" for problem in error.problems)) from error
    resampling, main = in_effect(settings.resampling, dataset.rows), partitions[MAIN]
    checks = dataset.checks
    if resampling != settings.resampling:
        checks = [*checks, _AS_LEAVE_ONE_OUT]
    checks = [*checks, *run_checks(dataset, resampling, main)]

    facts, files = write_arrays(path, dataset.X, dataset.features, dataset.rows, partitions)
    write_parquet(path / TABLE_FILE, dataset.frame)
    with atomic(path / SPLITS_FILE) as scratch:
        pq.write_table(_splits_table(main), scratch)
    facts |= {
        "target": dataset.target,
        "size": asdict(size),
        "id": dataset.id,
        "role_columns": dataset.role_columns,
        "carried": dataset.carried,
        "schema": dataset.schema.model_dump(mode="json"),
        "checks": [asdict(check) for check in checks],
    }
    write_record(path / DATA_RECORD, facts, [*files, TABLE_FILE, SPLITS_FILE])


def _change_time(path: Path) -> str | None:
    return str(path.stat().st_ctime_ns) if path.exists() else None


def _splits_table(partitions: Sequence[Partition]) -> pa.Table:
    test_folds = np.array([split.test_fold for split in partitions])
    repeat, row = np.nonzero(test_folds >= 0)
    fold = test_folds[repeat, row].astype(np.int64)
    order = np.lexsort((fold, repeat))
    return pa.table({"repeat": repeat[order], "fold": fold[order], "row": row[order]})
