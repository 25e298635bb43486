"""Files of Stata, SPSS and SAS, with their value labels."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from foldwise import limits
from foldwise.domain import Check, Floats
from foldwise.errors import KeyedError
from foldwise.read.formats.statistical_dates import as_times
from foldwise.read.formats.stored import read_frame
from foldwise.read.messages import refuse_large_table, refuse_over
from foldwise.read.raw import RawTable

# How a file begins, with its program and pyreadstat's function.
_FORMATS = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("Stata", "read_dta"),
    rb"\$FL[23]@": ("SPSS", "read_sav"),
    rb"\x00{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "read_xport"),
}
_CODE_FOR_MISSING = re.compile(r"9*[89]|9+[67]|77+|88+")


def statistical_format(start: bytes) -> tuple[str, str] | None:
    return next((reader for magic, reader in _FORMATS.items() if re.match(magic, start)), None)


def read_statistical(path: Path, program: str, function: str, encoding: str | None) -> RawTable:
    try:
        import pyreadstat
    except ImportError:
        raise KeyedError(
            f"{path.name} is a {program} file, which needs a library: pip install pyreadstat."
        ) from None
    refuse_over(limits.UNPACKED_BYTES, path.stat().st_size, "bytes", path.name)
    read = getattr(pyreadstat, function)
    try:
        _, about = read(str(path), metadataonly=True, encoding=encoding)
        refuse_large_table(about.number_rows or 0, about.number_columns, path.name)
        most = min(limits.ROWS, limits.CELLS // max(about.number_columns, 1))  # some do not say
        frame, about = read(
            str(path), row_limit=most + 1, encoding=encoding, disable_datetime_conversion=True
        )
        labels = about.variable_value_labels
        if function == "read_sas7bdat" and (catalog := _catalog(path)):
            formats = pyreadstat.read_sas7bcat(str(catalog), encoding=encoding)[1].value_labels
            labels = {name: formats.get(form, {}) for name, form in about.variable_to_label.items()}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise KeyedError(
            f"{path.name} cannot be read as a {program} file: {error}. Save it again, or set "
            "read.encoding."
        ) from None
    return _as_shown(frame, about.original_variable_types, labels, program, path.name)


def _as_shown(
    frame: pd.DataFrame,
    formats: Mapping[str, str | None],
    labels: Mapping[str, dict[Any, str]],
    program: str,
    file: str,
) -> RawTable:
    """Turn numbers into the dates and labels that the program shows, and keep both."""
    checks: list[Check] = []
    kept: dict[str, dict[str, Any]] = {}
    for name in frame:
        own, times = labels.get(name, {}), None
        if (stored := _numbers(frame[name])) is not None:
            try:
                times = as_times(stored, formats.get(name) or "", program)
            except OverflowError:
                raise KeyedError(
                    f"Column {name!r} of {file} has a value too large for a date in the format "
                    f"{formats[name]}. Correct the value or the format."
                ) from None
            if own or times is not None:
                kept[name] = {"stored": stored, "value_labels": own if times is None else {}}
        if times is None:
            checks += _apply(own, frame, name)
        else:
            frame[name] = times
    table = read_frame(frame, file)
    for name, (tidied, column) in zip(frame, table.columns.items(), strict=True):
        table.columns[tidied] = replace(column, **kept.get(name, {}))
    table.checks += checks
    return table


def _numbers(cells: pd.Series) -> Floats | None:
    """The cells as floats, if numeric. Stata's whole numbers are objects if some are missing."""
    is_numeric = cells.dtype.kind in "fi" or infer_dtype(cells) in ("integer", "floating", "empty")
    return cells.to_numpy(float, na_value=np.nan) if is_numeric else None


def _catalog(path: Path) -> Path | None:
    """Find the file in which SAS keeps its value labels."""
    usual = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next((catalog for catalog in usual if catalog.is_file()), None)


def _apply(labels: dict[Any, str], frame: pd.DataFrame, name: str) -> list[Check]:
    """Apply value labels. Numbers that have them for only some values stay numbers."""
    values = frame[name].dropna().unique()
    labelled = sorted(value for value in values if value in labels)
    if not labelled:
        return []
    if len(labelled) == len(values) or frame[name].dtype.kind not in "fi":
        named = {value: labels.get(value, str(value)) for value in values}
        frame[name] = frame[name].map(named).astype("category")
        return []
    others = np.setdiff1d(values, labelled)
    low, high = _ends_of_scale(labels, others) or (others[0] - 1, others[-1] + 1)
    apart = [value for value in labelled if not low <= value <= high]
    shown = ", ".join(f"{value:g} is {labels[value]!r}" for value in (apart or labelled)[:3])
    message = (
        f"{name!r} has labels for only some values ({shown}), and is read as numbers. If they "
        "mean missing, list the numbers under read.missing."
    )
    return [Check("value_labels", name, message, "warning" if apart else "guess")]


def _ends_of_scale(labels: Mapping[Any, str], others: Floats) -> tuple[float, float] | None:
    """The labelled values on both sides of the others, as 1 and 100 are on a slider."""
    codes = [code for code in labels if not isinstance(code, str)]
    low = max((code for code in codes if code < others[0]), default=None)
    high = min((code for code in codes if code > others[-1]), default=None)
    if high is None or low not in (0, 1, -high) or _CODE_FOR_MISSING.fullmatch(f"{high:g}"):
        return None
    return low, high
