"""The table that both forms of `evaluate` make of data in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.config.base import as_list
from foldwise.errors import InputError, suggest


@dataclass
class InputTable:
    """A frame with the default index, and the dataset's options, which name its columns' roles."""

    frame: pd.DataFrame
    options: dict[str, Any]

    def add(self, role: str, name: Any, values: Any) -> str:
        """Add a column with a role, and return the free name that it got."""
        name = name.strip() if isinstance(name, str) and name.strip() else "y"
        while name.casefold() in {str(column).strip().casefold() for column in self.frame}:
            name += "_"
        self.frame = pd.concat([self.frame, pd.Series(values, name=name)], axis=1)
        self.options[role] = [*as_list(self.options.get(role)), name] if role == "drop" else name
        return name

    def add_argument(self, role: str, argument: str, values: Any) -> NDArray | None:
        """Add `groups` or `sample_weight` as a column, if it was given, and return its values."""
        if values is None:
            return None
        if role in self.options:
            raise InputError(f"Give either `{argument}` or `{role}`, not both.")
        column = as_column(values, argument, len(self.frame))
        self.add(role, role, column.array)
        return np.asarray(column)

    def codes(self, role: str) -> NDArray | None:
        """Number the combinations of values in a role's columns."""
        columns = list(map(str, as_list(self.options.get(role))))
        for absent in (column for column in columns if column not in self.frame):
            raise InputError(f"X has no column {absent!r}. {suggest(absent, self.frame)} ({role})")
        return self.frame.groupby(columns, observed=True).ngroup().to_numpy() if columns else None


def shape_of(values: Any) -> tuple[int, ...]:
    return tuple(values.shape if hasattr(values, "shape") else np.array(values, object).shape)


def as_column(values: Any, name: str, n_rows: int) -> pd.Series:
    """Check that an argument has a value for each row."""
    values = values.to_pandas() if hasattr(values, "to_pandas") else values
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if (shape := shape_of(values)) not in [(n_rows,), (n_rows, 1)]:
        raise InputError(
            f"{name} must hold one value for each of the {n_rows:,} rows, but its shape is {shape}."
        )
    column = values if isinstance(values, pd.Series) else pd.Series(np.ravel(values))
    if column.hasnans:
        row = column.isna().to_numpy().argmax()
        raise InputError(f"{name} is missing in row {row}. Leave out such rows, or fill them in.")
    return column
