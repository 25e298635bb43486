"""Typing a dataset's columns by their roles, and choosing its features."""

from collections.abc import Iterable

import pandas as pd
from pandas.api.types import union_categoricals

from foldwise.config.dataset import DatasetConfig
from foldwise.domain import Check, Dtype
from foldwise.read.column_types import ColumnTyper, kind_of
from foldwise.read.faults import Fault, Faults, listed
from foldwise.read.labels import respell
from foldwise.read.raw import RawTable, match_name
from foldwise.read.roles import Roles, refuse_gaps
from foldwise.read.schema import Schema, SourceColumn, varying_parts
from foldwise.read.target import type_target
from foldwise.wording import counted

_FEWEST_FREE_TEXTS = 20
_NEARLY_ALL = 0.9
_SENTENCE_SPACES = 5


def as_frame(columns: dict[str, pd.Series], order: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: columns[name].array for name in order if name in columns}, copy=False
    )


def is_free_text(column: pd.Series) -> bool:
    levels = column.cat.categories
    if len(levels) < _FEWEST_FREE_TEXTS:
        return False
    distinct = len(levels) / column.count()
    sentences = levels.str.count(" ").to_numpy().mean() >= _SENTENCE_SPACES
    return bool(distinct >= (0.5 if sentences else _NEARLY_ALL))


def name_by_position(table: RawTable, width: int, target: str, optional: bool) -> None:
    """Line up a table with training data that had no header, where V3 means the third column."""
    names = [f"V{position}" for position in range(1, width + 1)]
    if table.has_header or len(table.columns) == width:
        return
    if not optional or len(table.columns) != width - 1:
        raise Fault(
            f"{table.file} has no header and {counted(table.columns, 'column')}, where the "
            f"training data had {width}. Give it the same columns, or a header with V1, V2, ..."
        )
    names.remove(target)
    table.columns = dict(zip(names, table.columns.values(), strict=True))


class TypedTable:
    """The typed columns of a dataset. A column with a fault is absent, and the fault is noted."""

    def __init__(
        self, table: RawTable, config: DatasetConfig, roles: Roles, faults: Faults
    ) -> None:
        self.table, self.config, self.roles, self.faults = table, config, roles, faults
        self.typer = ColumnTyper(table, config.read)
        self.columns: dict[str, pd.Series] = {}
        if (target := roles.target) is not None:
            with faults.gathered("target"):
                typed = type_target(self.typer, target, config.task, target in roles.categorical)
                self.columns[target] = _keep_rows_with(typed, target, table)
        self._type_others()
        self.failed = len(self.columns) < len(table.columns)
        self._refuse_gaps(self.columns, table)
        reserved = {target, *roles.id, *roles.drop, *roles.structure}
        usable = [name for name in table.columns if name in self.columns and name not in reserved]
        self.features = [name for name in usable if self._is_feature(name)]

    def _type_others(self) -> None:
        roles, typer = self.roles, self.typer
        labelled = {*roles.group, *roles.fold, *roles.categorical} - set(roles.time)
        unused = set(roles.drop) - set(roles.structure)
        labels = []
        for name in self.table.columns:
            if name == roles.target:
                continue
            with self.faults.gathered("path"):
                if name in roles.id and name not in roles.structure:
                    self.columns[name] = typer.text(name)
                elif name in unused:
                    self.columns[name] = typer.unused(name)
                elif name in labelled or (typed := self._infer(name)) is None:
                    labels.append(name)
                else:
                    self.columns[name] = typed
        for name in labels:
            self.columns[name] = typer.labels(name, () if name in roles.id else None)

    def _infer(self, name: str) -> pd.Series | None:
        column = self.table.columns[name]
        if name in self.roles.time and column.declared:  # an order needs values, not labels
            self.table.columns[name] = type(column)(column.cells)
        return self.typer.infer(name)

    def _is_feature(self, name: str) -> bool:
        column, declared = self.columns[name], self.table.columns[name].declared
        if name in self.roles.categorical:
            return True
        if declared == "nested":
            why = "holds lists, records or bytes", "Spread it over plain columns to use it."
        elif declared == "row names":
            why = "numbers the rows", "Give it a name in the header to use it."
        elif kind_of(column) == "label" and is_free_text(column):
            why = "is free text or nearly all distinct", "List it under categorical to use it."
            self.columns[name] = column.astype("str")
        else:
            return True
        checks = self.table.checks
        checks[:] = [check for check in checks if check.column != name]
        check = "row_names" if declared == "row names" else "free_text"
        checks.append(Check(check, name, f"{name!r} {why[0]}, and is no feature. {why[1]}"))
        return False

    def _refuse_gaps(self, columns: dict[str, pd.Series], table: RawTable) -> None:
        for role in ("group", "time", "fold"):
            for name in getattr(self.roles, role):
                if name in columns:
                    with self.faults.gathered():
                        refuse_gaps(columns[name], name, role, table)

    def append(self, test: RawTable) -> None:
        """Add a test file's rows, typed as the training rows are."""
        target = self.roles.target
        if target is None or target not in self.columns:
            return
        typer, added = ColumnTyper(test, self.config.read), {}
        needed = {*self.features, *self.roles.structure}
        with self.faults.gathered("test_path"):
            if not self.table.has_header:
                name_by_position(test, len(self.table.columns), target, optional=False)
            found = test.find(target)
            added[target] = _keep_rows_with(self._like(target, typer, found), found, test)
            self._compare_classes(self.columns[target], added[target], test)
        if target not in added:
            return
        for name, column in self.columns.items():
            if name in needed:
                with self.faults.gathered("test_path"):
                    added[name] = self._like(name, typer, test.find(name))
            elif name != target:
                there = match_name(name, test.columns)
                empty = pd.Series(index=range(test.n_rows), dtype="str")
                added[name] = empty if there is None else typer.text(there)
                self.columns[name] = column.astype("str")
        self._refuse_gaps(added, test)
        self.columns = {name: _joined(self.columns[name], added[name]) for name in added}

    def _like(self, name: str, typer: ColumnTyper, found: str) -> pd.Series:
        column = self.columns[name]
        if (kind := kind_of(column)) != "label":
            was_whole = self._dtype(name) == "int64"
            return typer.convert(found, kind, self.typer.day_first.get(name), was_whole)
        levels = list(column.cat.categories)
        labels = typer.labels(found, self.typer.label_gaps[name], levels)
        return respell(labels, levels, self.config.read.merge_labels)

    def _compare_classes(self, trained: pd.Series, tested: pd.Series, test: RawTable) -> None:
        if kind_of(trained) != "label":
            return
        new = tested.cat.categories.difference(trained.cat.categories)
        if len(new):
            message = (
                f"{test.file} has {listed(new)} as a target, and {self.table.file} has only "
                f"{listed(trained.cat.categories)}. Spell the classes alike in both."
            )
            if len(new) == len(tested.cat.categories):
                raise Fault(message)
            test.checks.append(Check("unknown_classes", self.roles.target, message))

    def schema(self) -> Schema:
        options = self.config.read
        return Schema(
            columns=tuple(self._describe(name) for name in self.features),
            target=str(self.roles.target),
            id=next(iter(self.roles.id), None),
            missing=tuple(options.missing),
            not_missing=tuple(options.not_missing),
            merge_labels=options.merge_labels,
            unnamed_columns=None if self.table.has_header else len(self.table.columns),
        )

    def _describe(self, name: str) -> SourceColumn:
        column = self.columns[name]
        kind = kind_of(column)
        if kind == "label":
            levels = tuple(column.cat.categories)
            return SourceColumn(name=name, kind=kind, dtype=self._dtype(name), levels=levels)
        if kind == "date":
            order = self.typer.day_first.get(name)
            order = self.config.read.day_first if order is None else order
            return SourceColumn(name=name, kind=kind, parts=varying_parts(column), day_first=order)
        return SourceColumn(name=name, kind=kind, dtype=self._dtype(name))

    def _dtype(self, name: str) -> Dtype | None:
        """As the format stores it, or else as pandas would read it."""
        column, stored = self.columns[name], self.table.columns[name].dtype
        if kind_of(column) != "label":
            return "int64" if column.dtype.kind == "i" and stored != "float64" else "float64"
        if stored in ("category", "str"):
            return stored
        levels = [level.lower() for level in column.cat.categories]
        return "bool" if set(levels) <= {"false", "true"} and not column.hasnans else None


def _keep_rows_with(target: pd.Series, name: str, table: RawTable) -> pd.Series:
    gaps = target.isna().to_numpy()
    if gaps.all():
        raise Fault(f"The target {name!r} is empty in every row of {table.file}. Fill it in.")
    if gaps.any():
        message = (
            f"{counted(int(gaps.sum()), 'row')} of {table.file} left out for having no target "
            f"({table.where(gaps)}). Fill in {name!r} to use them."
        )
        table.checks.append(Check("missing_target", name, message))
        table.keep(~gaps)
    return target[~gaps].reset_index(drop=True)


def _joined(first: pd.Series, second: pd.Series) -> pd.Series:
    if isinstance(first.dtype, pd.CategoricalDtype):
        return pd.Series(union_categoricals([first, second], sort_categories=True))
    return pd.concat([first, second], ignore_index=True)
