"""The columns that are no features: ids, groups, times and folds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.config.dataset import DatasetConfig
from foldwise.domain import Ints
from foldwise.read.column_types import kind_of
from foldwise.read.faults import Fault, Faults, listed
from foldwise.read.labels import natural_key
from foldwise.read.raw import RawTable
from foldwise.read.target import find_target

_TRAIN_WORDS = {"train", "training"}
_ALWAYS_TRAINED = {"-1", "-1.0"}


@dataclass(frozen=True)
class Roles:
    """The config's columns under their real names."""

    target: str | None
    id: list[str]
    drop: list[str]
    categorical: list[str]
    group: list[str]
    time: list[str]
    fold: list[str]

    @property
    def structure(self) -> list[str]:
        return [*self.group, *self.time, *self.fold]


def given_names(config: DatasetConfig) -> dict[str, list[str]]:
    return {
        "id": [] if config.id is None else [config.id],
        "drop": config.drop,
        "categorical": config.categorical,
        "group": config.group,
        "time": config.time,
        "fold": [] if config.fold is None else [config.fold],
    }


def find_roles(table: RawTable, config: DatasetConfig, faults: Faults) -> Roles:
    target = None
    with faults.gathered("target"):
        target = find_target(table, config.target)
    found: dict[str, list[str]] = {}
    for role, names in given_names(config).items():
        found[role] = []
        for name in names:
            with faults.gathered(role):
                column = table.find(name)
                if column == target and role != "categorical":
                    raise Fault(f"{column!r} is the target. Name another column here.")
                found[role].append(column)
    return Roles(target, **found)


def refuse_gaps(column: pd.Series, name: str, role: str, table: RawTable) -> None:
    if (gaps := column.isna().to_numpy()).any():
        raise Fault(
            f"The {role} column {name!r} of {table.file} is empty in {table.where(gaps)}. Fill "
            "the cells or remove the rows.",
            role,
        )


def group_codes(frame: pd.DataFrame, names: list[str]) -> Ints:
    return _dense_ranks([frame[name] for name in names])


def time_ranks(frame: pd.DataFrame, names: list[str]) -> Ints:
    columns = [frame[name] for name in names]
    # A time of day orders rows only within a date, whichever is listed first.
    return _dense_ranks(sorted(columns, key=lambda column: kind_of(column) == "time"))


def _dense_ranks(columns: list[pd.Series]) -> Ints:
    ranks = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes, distinct = pd.factorize(column, sort=True)
        ranks = pd.factorize(ranks * len(distinct) + codes, sort=True)[0]
    return ranks


def fold_codes(column: pd.Series) -> Ints:
    values = [str(value) for value in column.unique()]
    words = {value.lower() for value in values}
    if words & _TRAIN_WORDS and len(words - _TRAIN_WORDS - _ALWAYS_TRAINED) > 1:
        raise Fault(
            f"The fold column {column.name!r} has {listed(sorted(values))}. Beside train it may "
            "have just one value, for the test rows. Relabel the others."
        )
    trained = _TRAIN_WORDS | _ALWAYS_TRAINED
    tested = sorted((value for value in values if value.lower() not in trained), key=natural_key)
    if len(values) == 1 or not tested:
        raise Fault(
            f"The fold column {column.name!r} has only {listed(values)}. It needs rows to train "
            "on and rows to test."
        )
    return pd.Index(tested).get_indexer(column.astype("str")).astype(np.int64)
