"""Finding the columns that have a role, and turning them into the arrays of `Rows`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.config.dataset import DatasetConfig
from foldwise.domain import Ints
from foldwise.read.column_types import kind_of
from foldwise.read.faults import Fault, Faults, listed
from foldwise.read.labels import natural_key
from foldwise.read.raw import RawTable
from foldwise.read.target import find_target
from foldwise.roles import ROLES, Role

_TRAIN_WORDS = {"train", "training"}
_ALWAYS_TRAINED = {"-1", "-1.0"}


@dataclass(frozen=True)
class RoleColumns:
    """The config's columns under their real names."""

    target: str | None
    of: dict[str, list[str]]  # by role

    def having(self, test: Callable[[Role], object]) -> dict[str, str]:
        """The columns whose role passes the test, each with the role that has precedence."""
        found: dict[str, str] = {}
        for role in sorted(self.of, key=lambda role: not ROLES[role].arrays):
            if test(ROLES[role]):
                found |= {name: role for name in self.of[role] if name not in found}
        return found


def find_roles(table: RawTable, config: DatasetConfig, faults: Faults) -> RoleColumns:
    target = None
    with faults.gathered("target"):
        target = find_target(table, config.target)
    found: dict[str, list[str]] = {role: [] for role in ROLES}
    for role, columns in found.items():
        for name in config.columns_of(role):
            with faults.gathered(role):
                column = table.find(name)
                if column == target and role != "categorical":
                    raise Fault(f"{column!r} is the target. Name another column here.")
                columns.append(column)
    return RoleColumns(target, found)


def refuse_missing(column: pd.Series, name: str, role: str, table: RawTable) -> None:
    if (missing := column.isna().to_numpy()).any():
        raise Fault(
            f"The {role} column {name!r} of {table.file} is empty in {table.where(missing)}. Fill "
            "the cells or remove the rows.",
            role,
        )


def role_arrays(frame: pd.DataFrame, roles: RoleColumns, faults: Faults) -> dict[str, NDArray]:
    arrays = {}
    for role, names in roles.of.items():
        # Where a column is absent or has missing values, the typing has noted the fault.
        if names and all(name in frame and not frame[name].hasnans for name in names):
            with faults.gathered(role):
                for array, coding in ROLES[role].arrays.items():
                    arrays[array] = CODINGS[coding]([frame[name] for name in names])
    return arrays


def _time_ranks(columns: list[pd.Series]) -> Ints:
    for column in columns:
        if kind_of(column) == "label":
            raise Fault(
                f"The time column {column.name!r} holds text such as {column.iloc[0]!r}. It needs "
                "numbers, or dates such as 2024-01-31."
            )
    # A time of day orders rows only within a date, whichever is listed first.
    return _dense_ranks(sorted(columns, key=lambda column: kind_of(column) == "time"))


def _dense_ranks(columns: list[pd.Series]) -> Ints:
    ranks = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes, distinct = pd.factorize(column, sort=True)
        ranks = pd.factorize(ranks * len(distinct) + codes, sort=True)[0]
    return ranks


def _fold_codes(columns: list[pd.Series]) -> Ints:
    [column] = columns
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


CODINGS: dict[str, Callable[[list[pd.Series]], NDArray]] = {
    "codes": _dense_ranks,
    "ranks": _time_ranks,
    "folds": _fold_codes,
}
