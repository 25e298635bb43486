"""From a frame with the user's columns to the encoded matrix, as `read/new_data.py` does it."""

from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.pipeline import Pipeline

from foldwise.config.dataset import ReadOptions
from foldwise.domain import Floats
from foldwise.finalize.export.blocks import (
    chain,
    function,
    keyword_method,
    method,
    side_by_side,
    take,
)
from foldwise.fit.fitted import FittedModel
from foldwise.fit.transforms import KeptColumns, NamedColumns, TextAlone, Words
from foldwise.read.cells import dates, labels, numbers
from foldwise.read.schema import Part, Schema, SourceColumn

UNSEEN_CODE = -1.0
_MISSING_CODE = -2.0  # for a moment, while NaN stands for an unseen label
_DAY, _HOUR = np.array([1], "m8[D]"), np.array([1], "m8[h]")


class Source(NamedTuple):
    """Where a column of the matrix comes from."""

    name: str
    column: SourceColumn
    part: Part | None


def sources_of(fitted: FittedModel, schema: Schema) -> tuple[list[Source], int]:
    """The columns of the matrix that the model uses, and how many transforms picking them took."""
    pairs = [(column, part) for column in schema.columns for part in column.parts or [None]]
    sources = [Source(f.name, *pair) for f, pair in zip(schema.features, pairs, strict=True)]
    if fitted.transforms and isinstance(first := fitted.transforms[0], KeptColumns):
        return [sources[position] for position in first.columns], 1
    return sources, 0


def text_columns(fitted: FittedModel) -> list[str]:
    """The text columns that the model reads."""
    names: list[str] = []
    for step in fitted.transforms:
        if isinstance(step, Words | TextAlone):
            names.append(step.column)
        elif isinstance(step, NamedColumns):
            names += step.text
    return names


def missing_numbers(schema: Schema) -> Floats:
    listed = numbers.missing_values(
        ReadOptions(missing=list(schema.missing), decimal="," if schema.decimal_comma else ".")
    )
    return np.array([np.inf, -np.inf, *listed])


def missing_dates(schema: Schema) -> dates.Dates:
    listed = dates.parse_dates(pa.array(schema.missing, pa.string()))[0]
    return listed[~np.isnat(listed)]


def label_codes(column: SourceColumn, schema: Schema) -> dict[str, float]:
    """The code of each spelling that a label may have once it is text. NaN is missing."""
    levels = column.levels or ()
    retyped = {"True", "False", "0", "1", "0.0", "1.0"}
    for level in levels:
        retyped |= _as_numbers(level)
    candidates = sorted(retyped)
    meant = labels.respell(pd.Series(candidates, dtype="category"), levels, schema.merge_labels)
    code_of = {level: float(code) for code, level in enumerate(levels)}
    codes = {c: code_of[m] for c, m in zip(candidates, meant, strict=True) if m in code_of}
    markers = {"?", *numbers.DOUBTFUL_LABELS} - numbers.spellings([*levels, *schema.not_missing])
    for marker in sorted({"", *markers, *schema.missing}):
        spellings = {marker, marker.lower(), marker.upper(), marker.title(), *_as_numbers(marker)}
        codes |= dict.fromkeys(sorted(spellings), np.nan)
    return codes | code_of


def _as_numbers(label: str) -> set[str]:
    """How pandas spells the label after reading it as a number."""
    with suppress(ValueError):
        if np.isfinite(number := float(label.replace(",", "."))):
            return {str(number), str(int(number))} if number.is_integer() else {str(number)}
    return set()


def to_matrix(sources: Sequence[Source], schema: Schema) -> Pipeline:
    is_number = np.array([source.column.kind == "number" for source in sources], bool)
    names = [source.column.name for source in sources if source.column.kind == "number"]
    all_numbers = chain(
        function(itemgetter(names)),
        method("astype", "float64"),
        method("replace", missing_numbers(schema).tolist(), np.nan),
        method("to_numpy", "float64"),
    )
    others = [
        chain(*_ENCODERS[source.column.kind](source, schema), method("reshape", -1, 1))
        for source in sources
        if source.column.kind != "number"
    ]
    stacked_order = np.argsort(~is_number, kind="stable")
    return chain(side_by_side(all_numbers, *others), take(stacked_order.argsort()))


def to_text(name: str) -> Pipeline:
    return chain(*_trimmed_text(name), method("to_numpy", "object"))


def _trimmed_text(name: str) -> list[Any]:
    as_text = [function(itemgetter(name)), method("astype", "string"), method("fillna", "")]
    return [*as_text, keyword_method("str.strip", {})]


def _labels(source: Source, schema: Schema) -> list[Any]:
    column, levels = source.column, source.column.levels or ()
    codes = label_codes(column, schema)
    steps = [*_trimmed_text(column.name), keyword_method("str.normalize", {"form": "NFC"})]
    if schema.merge_labels and len({level.casefold() for level in levels}) == len(levels):
        steps.append(keyword_method("str.casefold", {}))
        codes = {spelling.casefold(): code for spelling, code in codes.items()}
        codes |= {level.casefold(): float(code) for code, level in enumerate(levels)}
    codes = {key: _MISSING_CODE if np.isnan(code) else code for key, code in codes.items()}
    return [
        *steps,
        method("map", codes),
        method("astype", "float64"),
        method("fillna", UNSEEN_CODE),
        method("replace", _MISSING_CODE, np.nan),
        method("to_numpy"),
    ]


def _date_part(source: Source, schema: Schema) -> list[Any]:
    """Text other than ISO 8601 is an error, since pandas would guess the order of day and month."""
    listed = pd.DatetimeIndex(missing_dates(schema))
    markers = [
        *schema.missing,
        *map(str, listed),
        *listed[listed == listed.normalize()].astype(str),
    ]
    steps = _trimmed_text(source.column.name)
    steps += [method("replace", markers, "")] if markers else []
    steps.append(function(pd.to_datetime, format="ISO8601", utc=True))
    if source.part not in ("days", "hour"):
        field = "day_of_week" if source.part == "weekday" else source.part
        return [*steps, function(attrgetter(f"dt.{field}")), method("to_numpy", "float64")]
    steps += [method("to_numpy", "datetime64[us]"), method("view", "timedelta64[us]")]
    if source.part == "days":
        return [*steps, method("__truediv__", _DAY)]
    return [*steps, method("__mod__", _DAY), method("__truediv__", _HOUR)]


def _time(source: Source, schema: Schema) -> list[Any]:
    with_seconds = {"pat": r"^(\d+:\d\d)$", "repl": r"\1:00", "regex": True}
    return [
        *_trimmed_text(source.column.name),
        keyword_method("str.replace", with_seconds),
        function(pd.to_timedelta),
        method("to_numpy", "timedelta64[us]"),
        method("__truediv__", _HOUR),
    ]


_ENCODERS = {"label": _labels, "date": _date_part, "time": _time}
