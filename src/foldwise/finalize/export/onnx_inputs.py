"""From the user's columns to the learner's input, in ONNX.

The converters know neither dates nor steps made of functions, so these are written as operators.
They compute in 64 bits, and a tree then gets just the numbers that scikit-learn would give it.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.preprocessing import MinMaxScaler

from foldwise.finalize.export import columns
from foldwise.finalize.export.blocks import UnexportableError
from foldwise.finalize.export.onnx_graph import Graph
from foldwise.finalize.export.transforms import hot_codes
from foldwise.fit import transforms as own
from foldwise.read.schema import Schema, SourceColumn
from foldwise.steps.encoding import Encoder

_EPOCH = np.datetime64(0, "us")
_DAY, _HOUR = np.timedelta64(1, "D"), np.timedelta64(1, "h")


def not_in_onnx(part: str) -> UnexportableError:
    return UnexportableError(part, "ONNX has no form of it, though .joblib and .skops may")


def feed(frame: pd.DataFrame, used: list[SourceColumn]) -> dict[str, NDArray]:
    """Typed columns as the graph takes them."""
    arrays = {}
    for column in used:
        values = frame[column.name]
        if column.kind == "label":
            arrays[column.name] = values.to_numpy(object, na_value="")
        elif column.kind == "date":
            arrays[column.name] = (values.to_numpy() - _EPOCH) / _DAY
        else:
            arrays[column.name] = values.to_numpy() / (_HOUR if column.kind == "time" else 1.0)
    return arrays


def matrix(graph: Graph, sources: list[columns.Source], schema: Schema) -> str:
    used = dict.fromkeys(source.column for source in sources)
    encoded = {column: _encoded(graph, column, schema) for column in used}
    return graph.side_by_side(*(encoded[source.column][source.part] for source in sources))


def _encoded(graph: Graph, column: SourceColumn, schema: Schema) -> dict[Any, str]:
    """The column's features, by the part of a date that each is, or under None."""
    values = graph.input(column.name, is_text=column.kind == "label")
    if column.kind == "label":
        codes = columns.label_codes(column, schema)
        coded = graph.op(
            "LabelEncoder",
            values,
            domain="ai.onnx.ml",
            keys_strings=list(codes),
            values_floats=list(codes.values()),
            default_float=columns.UNSEEN_CODE,
        )
        return {None: graph.cast(coded, float)}
    is_date = column.kind == "date"
    listed = (columns.missing_dates(schema) - _EPOCH) / _DAY
    for marker in listed if is_date else columns.missing_numbers(schema):
        values = graph.op("Where", graph.op("Equal", values, marker), np.nan, values)
    return _date_parts(graph, values) if is_date else {None: values}


def _date_parts(graph: Graph, days: str) -> dict[Any, str]:
    """The Gregorian date of a count of days since 1970, in years that start in March."""

    def line(x: str, slope: float, intercept: float) -> str:
        return graph.op("Add", graph.op("Mul", x, float(slope)), float(intercept))

    def divided(x: str, divisor: float) -> tuple[str, str]:
        quotient = graph.op("Floor", graph.op("Div", x, float(divisor)))
        return quotient, graph.op("Sub", x, line(quotient, divisor, 0))

    whole, fraction = divided(days, 1)
    century, quarter_days = divided(line(whole, 4, 4 * 719_468 + 3), 146_097)
    year_of_century, quarter_days = divided(line(divided(quarter_days, 4)[0], 4, 3), 1461)
    month_from_march, fifth_days = divided(line(divided(quarter_days, 4)[0], 5, 2), 153)
    is_next_year, month = divided(line(month_from_march, 1, 2), 12)
    year = graph.op("Add", graph.op("Add", line(century, 100, 0), year_of_century), is_next_year)
    microseconds = graph.op("Round", line(fraction, 86_400e6, 0))
    return {
        "days": days,
        "year": year,
        "month": line(month, 1, 1),
        "day": line(divided(fifth_days, 5)[0], 1, 1),
        "weekday": divided(line(whole, 1, 3), 7)[1],
        "hour": graph.op("Div", microseconds, 3_600e6),
    }


def transformed(graph: Graph, step: Any, X: str, width: int) -> tuple[str, int]:
    """What one of foldwise's own transforms makes of a matrix, and the new width."""
    if isinstance(step, Encoder):
        return _encoder(graph, step, X), len(step.get_feature_names_out())
    if isinstance(step, own.KeptColumns):
        return graph.take(X, step.columns), len(step.columns)
    if isinstance(step, own.MissingFlags):
        flags = graph.cast(graph.op("IsNaN", graph.take(X, step.columns)), float)
        return graph.side_by_side(X, flags), width + len(step.columns)
    if isinstance(step, own.ScaledNumbers):
        return _scaled(graph, step, X, width), width
    if isinstance(step, own.CommonLevels):
        raise not_in_onnx("A learner that takes categories in a DataFrame")
    if isinstance(step, own.NamedColumns) and any(f.levels is not None for f in step.features):
        raise not_in_onnx("A pipeline that encodes categories itself")
    if isinstance(step, own.NamedColumns | own.SparseRows):
        return X, width
    raise not_in_onnx(f"The step {type(step).__name__}")


def _filled(graph: Graph, X: str, values: Any) -> str:
    return graph.op("Where", graph.op("IsNaN", X), np.asarray(values, float), X)


def _encoder(graph: Graph, encoder: Encoder, X: str) -> str:
    blocks = []
    if len(encoder.numbers_):
        numbers = graph.take(X, encoder.numbers_)
        numbers = numbers if encoder.keep_missing else _filled(graph, numbers, encoder.mean_)
        if encoder.standardize:
            numbers = graph.op("Div", graph.op("Sub", numbers, encoder.mean_), encoder.scale_)
        blocks.append(numbers)
    for column, codes, mode in hot_codes(encoder):
        known = _filled(graph, graph.take(X, [column]), mode)
        blocks.append(graph.cast(graph.op("Equal", known, codes.astype(float)), float))
    return graph.side_by_side(*blocks)


def _scaled(graph: Graph, step: own.ScaledNumbers, X: str, width: int) -> str:
    scaler, shift, scale = step.scaler, np.zeros(width), np.ones(width)
    if isinstance(scaler, MinMaxScaler):
        scale[step.columns], shift[step.columns] = scaler.scale_, scaler.min_
        if scaler.clip:
            raise not_in_onnx("The step minmax with `clip`")
        return graph.op("Add", graph.op("Mul", X, scale), shift)
    shift[step.columns] = scaler.mean_ if scaler.with_mean else 0
    scale[step.columns] = scaler.scale_ if scaler.with_std else 1
    return graph.op("Div", graph.op("Sub", X, shift), scale)
