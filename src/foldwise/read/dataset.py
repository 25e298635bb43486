"""A dataset's config turned into its table, matrix and rows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.config.dataset import DatasetConfig
from foldwise.domain import Check, Feature, Floats, Rows
from foldwise.read import roles as structure
from foldwise.read.builtin import read_builtin
from foldwise.read.column_types import kind_of
from foldwise.read.faults import Faults, refuse_large_table
from foldwise.read.formats import read_file
from foldwise.read.raw import RawTable, Wanted
from foldwise.read.roles import Roles
from foldwise.read.schema import Schema, encode
from foldwise.read.target import target_rows
from foldwise.read.typed_table import TypedTable, as_frame


@dataclass(frozen=True)
class Dataset:
    name: str
    frame: pd.DataFrame  # every column as read; the rows that have a target
    target: str
    id: str | None
    X: Floats
    features: tuple[Feature, ...]
    rows: Rows
    checks: list[Check]
    schema: Schema


def read_dataset(name: str, config: DatasetConfig) -> Dataset:
    """Read, type and encode a dataset. One InputError tells all that is wrong with it."""
    faults = Faults(f"datasets.{name}.")
    wanted = _wanted(config)
    with faults.gathered("path"):
        if config.path is None:
            table = read_builtin(str(config.builtin))
        else:
            table = read_file(Path(config.path), config.read, wanted)
    test = None
    if config.test_path is not None:
        with faults.gathered("test_path"):
            test = read_file(Path(config.test_path), config.read, wanted)
    faults.tell()

    with faults.gathered("path"):
        dataset = _build(name, config, table, test, faults)
    faults.tell()
    return dataset


def _wanted(config: DatasetConfig) -> Wanted:
    given = structure.given_names(config) | {"target": [config.target] if config.target else []}
    names = [name for names in given.values() for name in names]
    return Wanted(names, as_text=names)


def _build(
    name: str, config: DatasetConfig, table: RawTable, test: RawTable | None, faults: Faults
) -> Dataset:
    roles = structure.find_roles(table, config, faults)
    training = TypedTable(table, config, roles, faults)
    n_train = table.n_rows
    if test is not None:
        refuse_large_table(n_train + test.n_rows, len(table.columns), f"{table.file} with its test")
        training.append(test)
    frame = as_frame(training.columns, table.columns)

    if not training.features and not training.failed:
        faults.add(
            f"{table.file} has no columns left to learn from. Drop fewer, list text columns under "
            "categorical, or set read.separator if the columns were not told apart.",
            "drop" if roles.drop else "path",
        )
    rows = Rows("regression", np.empty(0))
    if roles.target in frame:
        with faults.gathered("target"):
            rows = target_rows(frame[roles.target], config, table.file, table.checks)
    rows = _with_structure(rows, frame, roles, faults)
    faults.tell()

    if test is not None:
        rows = rows.with_roles(folds=np.where(np.arange(len(frame)) < n_train, -1, 0))
    schema = training.schema()
    checks = list(dict.fromkeys([*table.checks, *(test.checks if test else [])]))
    table.columns.clear()  # so that no more than two copies of the data are held at once
    pa.default_memory_pool().release_unused()
    X = encode(frame, schema)
    return Dataset(name, frame, schema.target, schema.id, X, schema.features, rows, checks, schema)


def _with_structure(rows: Rows, frame: pd.DataFrame, roles: Roles, faults: Faults) -> Rows:
    if any(name not in frame or frame[name].hasnans for name in roles.structure):
        return rows  # the typing has noted why
    if roles.group:
        rows = rows.with_roles(groups=structure.group_codes(frame, roles.group))
    if text := [name for name in roles.time if kind_of(frame[name]) == "label"]:
        faults.add(
            f"The time column {text[0]!r} holds text such as {frame[text[0]].iloc[0]!r}. It needs "
            "numbers, or dates such as 2024-01-31.",
            "time",
        )
    elif roles.time:
        rows = rows.with_roles(times=structure.time_ranks(frame, roles.time))
    if roles.fold:
        with faults.gathered("fold"):
            rows = rows.with_roles(folds=structure.fold_codes(frame[roles.fold[0]]))
    return rows
