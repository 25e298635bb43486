"""Read, encode, split and check one dataset, unless that is stored already."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from foldwise.checks import run_checks
from foldwise.config.designs import MAIN, TableSize
from foldwise.config.run import Config
from foldwise.domain import Check, Partition, Rows
from foldwise.errors import InputError
from foldwise.files import atomic, copy
from foldwise.given import Given
from foldwise.jobs.external_data import store_external
from foldwise.plan.job import Job
from foldwise.plan.keys import data_key, read_key, source_digests
from foldwise.plan.outcomes import Prepared
from foldwise.read import Dataset, read_dataset
from foldwise.score import asked_task, primary_metric
from foldwise.split import in_effect, partition, size_of
from foldwise.store.data import GIVEN_FILE, SPLITS_FILE, TABLE_FILE, write_arrays
from foldwise.store.digests import file_digest
from foldwise.store.folder import DATA_RECORD, table_path
from foldwise.store.records import Record, check_record, write_record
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
    dataset = read_dataset(name, settings, asked_task(config.metrics))
    given = Given.load(Path(settings.given)) if settings.given else None
    dataset = given.adjust(dataset) if given else dataset
    size = size_of(dataset.rows)
    partitions = _partitions(config, name, dataset.rows, size, given)
    resampling, main = in_effect(settings.resampling, dataset.rows), partitions[MAIN]
    checks = [*dataset.checks, *[_AS_LEAVE_ONE_OUT] * (resampling != settings.resampling)]
    checks += run_checks(dataset, resampling, main, is_given=given is not None)

    external = store_external(dataset, settings, path)
    if source_digests(config, name, _change_time) != changed_at:
        raise InputError(f"The data of {name} changed while it was read. Run the command again.")
    facts, files = write_arrays(
        path, dataset.X, dataset.features, dataset.rows, dataset.text, partitions
    )
    write_parquet(path / TABLE_FILE, dataset.frame)
    with atomic(path / SPLITS_FILE) as scratch:
        pq.write_table(_splits_table(main), scratch)
    if settings.given:
        copy(Path(settings.given), path / GIVEN_FILE)
        files.append(GIVEN_FILE)
    facts |= _facts(dataset) | {
        "size": asdict(size),
        "usual_metric": primary_metric([], dataset.rows),
        "is_given": given is not None,
        "checks": [asdict(check) for check in [*checks, *external.checks]],
        "external": external.facts,
        "external_key": external.key,
    }
    write_record(path / DATA_RECORD, facts, [*files, TABLE_FILE, SPLITS_FILE, *external.files])


def _partitions(
    config: Config, name: str, rows: Rows, size: TableSize, given: Given | None
) -> dict[str, list[Partition]]:
    resampling = config.datasets[name].resampling
    made = {MAIN: given.partitions} if given and given.partitions else {}
    try:
        for design in (one for one in config.designs(name, size) if one.name not in made):
            made[design.name] = [
                partition(rows, resampling, config.seed, design, repeat)
                for repeat in range(design.repeats)
            ]
    except InputError as error:
        raise InputError(*(f"{name}: {problem}" for problem in error.problems)) from error
    return made


def _facts(dataset: Dataset) -> Record:
    missing = np.isnan(dataset.X)
    return {
        "target": dataset.target,
        "id": dataset.id,
        "role_columns": dataset.role_columns,
        "carried": dataset.carried,
        "schema": dataset.schema.model_dump(mode="json"),
        "sources": dataset.schema.sources,
        "incomplete": {
            "incomplete_rows": int(missing.any(axis=1).sum()),
            "incomplete_features": int(missing.any(axis=0).sum()),
        },
    }


def _change_time(path: Path) -> str | None:
    return str(path.stat().st_ctime_ns) if path.exists() else None


def _splits_table(partitions: Sequence[Partition]) -> pa.Table:
    test_folds = np.array([split.test_fold for split in partitions])
    repeat, row = np.nonzero(test_folds >= 0)
    fold = test_folds[repeat, row].astype(np.int64)
    order = np.lexsort((fold, repeat))
    return pa.table({"repeat": repeat[order], "fold": fold[order], "row": row[order]})
