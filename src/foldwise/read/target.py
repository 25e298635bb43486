"""The target column: which task it sets, and its classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise import limits
from foldwise.config.dataset import DatasetConfig
from foldwise.domain import Check, Rows, Task
from foldwise.read import labels, numbers
from foldwise.read.column_types import ColumnTypes, are_whole
from foldwise.read.faults import Fault, listed
from foldwise.read.quantities import unread_quantity
from foldwise.read.raw import Column, RawTable, guess, name_key
from foldwise.read.values import Spellings
from foldwise.wording import counted

_USUAL_NAMES = ("target", "class", "label", "outcome", "y")
_MOST_CLASS_CODES = 10
_SHORTEST_SCALE = 5
_FEWEST_ROWS_PER_CLASS = 5


def _likely_target(names: list[str]) -> str:
    by_key = {name_key(name): name for name in names}
    return next((by_key[usual] for usual in _USUAL_NAMES if usual in by_key), names[-1])


def find_target(table: RawTable, name: str | None) -> str:
    if name is not None:
        return table.find(name)
    if table.default_target is None:
        raise Fault(
            f"Say which column of {table.file} is the target, perhaps "
            f"{_likely_target(list(table.columns))!r}. Its columns are {listed(table.columns, 40)}."
        )
    if table.default_target != "target":
        message = f"The target is {table.default_target!r}. Set `target` to predict another column."
        table.checks.append(guess("target", message, table.default_target))
    return table.default_target


def type_target(
    types: ColumnTypes, name: str, task: str, categorical: bool, hint: Task | None
) -> pd.Series:
    """The target as numbers for regression, or as a category for classification.

    `hint` is the task that the metrics suit, which decides where numbers could be either.
    """
    table = types.table
    column = table.columns[name]
    if column.value_labels and (task == "regression" or (task == "auto" and hint == "regression")):
        column = table.columns[name] = column.as_stored()
    cells = Spellings(table, name, types.options)
    reading = cells.as_numbers()
    if task == "regression":
        if cells.share(reading) < 0.5:
            raise Fault(
                f"The target {name!r} of {table.file} holds text such as "
                f"{listed(cells.examples(reading.stray), 3)}, and regression needs numbers. "
                "Use classification, or another target.",
                "task",
            )
        return types.convert(name, "number")

    values = np.unique(reading.values[np.isfinite(reading.values)])
    if task == "auto" and column.declared != "labels" and not categorical:
        if reading.stray.any():
            measured = cells.fits(reading) and len(values) > 2 and not _are_codes(values)
        else:
            measured = not _are_class_codes(values, table.n_rows)
        could_be_classes = (
            are_whole(values) and _FEWEST_ROWS_PER_CLASS * len(values) <= table.n_rows
        )
        settled = hint and not reading.stray.any() and (hint == "regression" or could_be_classes)
        if settled:
            measured = hint == "regression"
        message = (
            f"The target {name!r} has {counted(values, 'distinct number')}"
            if measured or not reading.stray.any()
            else f"The target {name!r} holds labels"
        )
        message += f" and the metrics suit {hint}" if settled else ""
        message += f", so the task is {'regression' if measured else 'classification'}. "
        table.checks.append(guess("task", message + "Set `task` if that is wrong.", name))
        if measured:
            return types.convert(name, "number")
        if reading.stray.any():
            table.checks += unread_quantity(cells)
    if column.declared == "labels":
        return types.labels(name)
    # Among words, NA is a word too. Among numbers it means missing.
    numeric = len(values) > 1 and not reading.stray.any()
    return types.labels(name, numbers.MISSING_NUMBERS - {"none"} if numeric else {"?"})


def _are_codes(values: np.ndarray) -> bool:
    return len(values) <= _MOST_CLASS_CODES and are_whole(values)


def _are_class_codes(values: np.ndarray, n_rows: int) -> bool:
    if not _are_codes(values):
        return False
    if len(values) <= 2:
        return True
    # Codes are counted from 0 or 1. An unbroken run that starts higher is a score, like 3 to 8.
    is_scale = len(values) >= _SHORTEST_SCALE and values[0] > 1 and (np.diff(values) == 1).all()
    return not is_scale and n_rows >= 2 * len(values)


def with_order(rows: Rows, listed_order: Sequence[str], column: Column) -> Rows:
    """With the order of the classes: the config's, or else the one that the format stores."""
    if not rows.has_classes:
        if listed_order:
            raise Fault("A regression has no classes to put in order. Leave it out.", "class_order")
        return rows
    classes = rows.classes or ()
    stored = column.order or [column.value_labels[code] for code in sorted(column.value_labels)]
    spellings = pd.Series(list(listed_order or stored), dtype="category")
    order = tuple(dict.fromkeys(labels.respell(spellings, classes, True)))
    if not (unlisted := [name for name in classes if name not in order]):
        return replace(rows, order=order)
    if listed_order:
        raise Fault(
            f"The order lacks {listed(unlisted)}. List every class, lowest first.", "class_order"
        )
    return rows


def target_rows(target: pd.Series, config: DatasetConfig, file: str, checks: list[Check]) -> Rows:
    name = str(target.name)
    if not isinstance(target.dtype, pd.CategoricalDtype):
        y = target.to_numpy(float, copy=True)
        if y.min() == y.max():
            raise Fault(
                f"The target {name!r} of {file} is {y[0]:g} in every row, so there is nothing "
                "to predict. Choose another target."
            )
        if config.positive is not None:
            raise Fault(
                f"A regression on {name!r} has no positive class. Leave it out, or set task to "
                "classification.",
                "positive",
            )
        return Rows("regression", y)

    classes = tuple(target.cat.categories)
    if len(classes) == 1:
        raise Fault(
            f"The target {name!r} of {file} has a single class, {listed(classes)}. Choose a "
            "target with two or more."
        )
    if len(classes) > limits.CLASSES:
        raise Fault(
            f"The target {name!r} of {file} has {len(classes):,} classes, over the limit of "
            f"{limits.CLASSES:,}. Choose another target, or set task to regression."
        )
    if doubtful := [label for label in classes if label.lower() in {".", *numbers.DOUBTFUL_LABELS}]:
        message = f"{listed(doubtful)} is a class. If it means missing, list it under read.missing."
        checks.append(Check("missing", name, message))
    y = target.cat.codes.to_numpy(np.int64)
    positive = None
    if config.positive is not None:
        if len(classes) > 2:
            raise Fault(
                f"A positive class needs two classes, and {name!r} has {len(classes)}. Remove it.",
                "positive",
            )
        positive = labels.find_class(config.positive, classes, "positive")
    elif len(classes) == 2:
        positive, remark = labels.default_positive(classes, y)
        checks += [Check("positive", name, remark)] if remark else []
    return Rows("classification", y, classes, positive)
