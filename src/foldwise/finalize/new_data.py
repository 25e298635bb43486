"""New data in the form in which a final model was trained."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from foldwise.config.dataset import ReadOptions
from foldwise.config.resolve import validated
from foldwise.domain import Check, Rows
from foldwise.errors import InputError, refusing, suggest
from foldwise.finalize.card import Card, GivenForm
from foldwise.finalize.dtypes import PLAIN_VALUES, is_read_as_text, typed_like, types_of
from foldwise.fit import Inputs
from foldwise.given import Given, as_frame, class_name
from foldwise.read import Schema, read_labelled, read_like, read_table, text_of


def form_of(given: Given) -> GivenForm:
    X, labels = given.X, None
    if given.labels is not None:  # a card holds dates and the like as text
        is_plain = infer_dtype(given.labels) in PLAIN_VALUES
        labels = given.labels.tolist() if is_plain else list(map(class_name, given.labels))
    if isinstance(X, pd.DataFrame) or hasattr(X, "with_columns"):
        return GivenForm(
            kind="pandas" if isinstance(X, pd.DataFrame) else "polars",
            columns=list(map(str, X.columns)),
            labels=labels,
            types=types_of(X if isinstance(X, pd.DataFrame) else X.to_pandas()),
        )
    is_matrix = isinstance(X, np.ndarray) and X.ndim == 2
    return GivenForm(kind="array" if is_matrix else "other", columns=[], labels=labels)


def takes_given(card: Card) -> bool:
    """Whether an estimator object in the model gets `X` as it is, and not the encoded matrix."""
    models = [card.settings, *card.settings.candidates.values()]
    return card.given is not None and any(model.pickle for model in models)


@refusing("The data cannot be read", "Give a path, or the kind of X that the model was trained on.")
def read_inputs(data: Any, card: Card, read: dict[str, Any] | None) -> tuple[pd.DataFrame, Inputs]:
    """The table, for its id column, and what the model takes."""
    options, schema = validated(ReadOptions, read or {}), Schema.model_validate(card.columns)
    if takes_given(card) and card.settings.pickle:
        X = _as_given(data, card, options)
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame()
        return frame, Inputs(np.empty((n_rows, 0)), given=X)
    frame, matrix, checks = read_like(_as_table(data, card), schema, options)
    _warn(checks)
    given = _as_given(data, card, options) if takes_given(card) else None
    return frame, Inputs(matrix, schema.features, text=text_of(frame, schema), given=given)


@refusing("The data cannot be read", "Give a path or a DataFrame that holds the target.")
def read_test_set(data: Any, card: Card, read: dict[str, Any] | None) -> tuple[Inputs, Rows]:
    options, schema = validated(ReadOptions, read or {}), Schema.model_validate(card.columns)
    source = _as_table(data, card)
    frame, matrix, rows, checks = read_labelled(
        source, schema, card.classes, card.positive, options
    )
    _warn(checks)
    given = _as_given(data, card, options, card.target) if takes_given(card) else None
    if given is not None and len(given) != len(matrix):
        raise InputError(f"{card.target!r} is missing in some rows. Leave them out.")
    return Inputs(matrix, schema.features, text=text_of(frame, schema), given=given), rows


def coded_labels(y: Any, card: Card) -> NDArray:
    """Each label's position in the model's classes."""
    classes = card.classes or ()
    names = [class_name(label) for label in np.ravel(y)]
    codes = pd.Index(classes).get_indexer(names)
    if (codes < 0).any():
        unknown = names[codes.argmin()]
        raise InputError(f"The model knows no class {unknown!r}. {suggest(unknown, classes)}")
    return codes


def _as_table(data: Any, card: Card) -> Path | pd.DataFrame:
    if isinstance(data, str | Path):
        return Path(data)
    if isinstance(data, pd.DataFrame):
        return data
    # An array has no names, so it can be lined up only with the columns of an array.
    has_no_names = card.given is not None and not card.given.columns
    frame = as_frame(data) if has_no_names or hasattr(data, "with_columns") else None
    if frame is None:
        raise InputError(f"Give a DataFrame or a path, not {type(data).__name__}.")
    return frame


def _as_given(data: Any, card: Card, options: ReadOptions, target: str | None = None) -> Any:
    form = card.given
    assert form is not None
    is_file = isinstance(data, str | Path)
    if (is_file or target) and form.kind == "other":
        raise InputError(
            f"{card.model} was trained on an X that is not a table, such as a sparse matrix or a "
            "list of texts. Give it the same kind of X, in Python: predict(X) or score(X, y)."
        )
    if is_file:
        text = [name for name, kind in form.types.items() if is_read_as_text(kind)]
        data, checks = read_table(Path(data), options, text=text)
        _warn(checks)
    if form.kind == "array" and (is_file or target):
        return data.drop(columns=card.target, errors="ignore").to_numpy()
    if not form.columns or not hasattr(data, "columns"):
        return data
    by_name = {str(column): column for column in data.columns}
    if absent := [name for name in form.columns if name not in by_name]:
        raise InputError(f"The data lacks columns that the model needs: {', '.join(absent)}.")
    data = data[[by_name[name] for name in form.columns]]
    if isinstance(data, pd.DataFrame):
        data = typed_like(data, form.types, is_file)
    if form.kind == "polars" and isinstance(data, pd.DataFrame):
        import polars

        return polars.from_pandas(data)
    return data


def _warn(checks: list[Check]) -> None:
    for check in checks:
        if check.level == "warning" or check.check == "sheet":  # guesses have no table here
            warnings.warn(check.message, stacklevel=5)
