"""Reading a table that is not a dataset: on its own, or as new data for a trained model."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from foldwise.config.dataset import ReadOptions
from foldwise.domain import Check, Floats
from foldwise.read import numbers
from foldwise.read.column_types import ColumnTypes
from foldwise.read.faults import Fault, Faults, listed
from foldwise.read.formats import read_file
from foldwise.read.formats.stored import read_frame
from foldwise.read.labels import respell
from foldwise.read.raw import RawTable, Wanted, match_name
from foldwise.read.schema import Schema, SourceColumn, encode
from foldwise.read.typed_table import as_frame, name_by_position
from foldwise.wording import counted


def read_table(
    path: Path, options: ReadOptions | None = None, *, text: Collection[str] | bool = False
) -> tuple[pd.DataFrame, list[Check]]:
    """The typed table. The columns in `text`, or all if it is True, stay text as typed.

    A column that cannot be typed also stays text, with a warning that says why. An unnamed first
    column that numbers the rows is left out.
    """
    options, faults = options or ReadOptions(), Faults()
    names = [] if isinstance(text, bool) else list(text)
    with faults.gathered():
        table = read_file(Path(path), options, Wanted(names, None if text is True else names))
        table.columns = {n: c for n, c in table.columns.items() if c.declared != "row names"}
        types, columns = ColumnTypes(table, options), {}
        found = (match_name(name, table.columns) for name in names)
        kept = set(table.columns if text is True else found)
        for name in table.columns:
            try:
                typed = types.text(name) if name in kept else types.infer(name)
            except Fault as fault:
                table.checks.append(Check("untyped", name, str(fault)))
                typed = types.text(name)
            if typed is not None:
                columns[name] = typed
        for name in table.columns:
            if name not in columns:
                columns[name] = types.labels(name).astype("str")
    faults.tell()
    return as_frame(columns, table.columns), list(dict.fromkeys(table.checks))


def read_like(
    source: Path | pd.DataFrame, schema: Schema, options: ReadOptions | None = None
) -> tuple[pd.DataFrame, Floats, list[Check]]:
    """New data typed and encoded as the training data was, with every row in its place.

    Columns that the schema knows get their training names. A label that it lacks is coded -1.
    """
    options, faults = _as_in_training(options or ReadOptions(), schema), Faults()
    with faults.gathered():
        table = _open(source, schema, options)
        _rename(table, schema, faults)
        types, columns = ColumnTypes(table, options), {}
        for column in schema.columns:
            if column.name in table.columns:
                with faults.gathered():
                    columns[column.name] = _type_like(column, types)
        faults.tell()
        _note_empty_columns(columns, table)
        for name, raw in table.columns.items():
            if name not in columns:
                as_typed = raw.is_text or name == schema.id
                columns[name] = types.text(name) if as_typed else types.unused(name)
        frame = as_frame(columns, table.columns)
        X = encode(frame, schema)
    faults.tell()
    return frame, X, list(dict.fromkeys(table.checks))


def _as_in_training(options: ReadOptions, schema: Schema) -> ReadOptions:
    return options.model_copy(
        update={
            "missing": [*schema.missing, *options.missing],
            "not_missing": [*schema.not_missing, *options.not_missing],
            "merge_labels": schema.merge_labels,
        }
    )


def _open(source: Path | pd.DataFrame, schema: Schema, options: ReadOptions) -> RawTable:
    if isinstance(source, pd.DataFrame):
        return read_frame(source, "The data frame")
    carried = [name for name in (schema.target, schema.id) if name is not None]
    wanted = Wanted(
        names=[*(column.name for column in schema.columns), *carried],
        as_text=[*(column.name for column in schema.columns if column.kind != "number"), *carried],
        empty_rows=True,
        unnamed=schema.unnamed_columns is not None,
    )
    if wanted.unnamed:  # without its target, the columns stand elsewhere
        wanted = replace(wanted, as_text=None)
    table = read_file(Path(source), options, wanted)
    if schema.unnamed_columns is not None:
        name_by_position(table, schema.unnamed_columns, schema.target, optional=True)
    return table


def _rename(table: RawTable, schema: Schema, faults: Faults) -> None:
    needed = [column.name for column in schema.columns]
    known = [*needed, *(name for name in (schema.target, schema.id) if name is not None)]
    spare = dict.fromkeys(table.columns.keys() - known)
    renamed, absent = {}, []
    for name in known:
        if name in table.columns:
            continue
        if (found := match_name(name, spare)) is not None:
            renamed[found] = name
            del spare[found]
        elif name in needed:
            absent.append(name)
    if absent:
        faults.add(
            f"{table.file} lacks {counted(absent, 'column')} that the model needs: "
            f"{listed(absent, 40)}. Its columns are {listed(table.columns, 12)}.",
            None,
        )
    table.columns = {renamed.get(name, name): column for name, column in table.columns.items()}


def _note_empty_columns(columns: dict[str, pd.Series], table: RawTable) -> None:
    empty = [name for name, column in columns.items() if not column.count()]
    if empty and table.n_rows > 1:
        message = f"No row of {table.file} has a value for {listed(empty)}. Check the file."
        table.checks.append(Check("all_missing", empty[0], message))


def _type_like(column: SourceColumn, types: ColumnTypes) -> pd.Series:
    name = column.name
    if column.kind != "label":
        return types.convert(name, column.kind, column.day_first, column.dtype == "int64")
    levels = column.levels or ()
    # A spelling that was never a label in training can only mean missing.
    markers = {"?", *numbers.DOUBTFUL_LABELS} - numbers.spellings(levels)
    labels = respell(types.labels(name, markers, levels), levels, types.options.merge_labels)
    if len(unknown := labels.cat.categories.difference(levels)):
        rows = labels.isin(unknown).to_numpy()
        message = (
            f"{name!r} has {listed(unknown)} in {types.table.where(rows)}, which the training "
            "data did not have. Check the spelling, or trust these predictions less."
        )
        types.table.checks.append(Check("unknown_levels", name, message))
    return labels
