"""New data for an estimator object that was trained on `X` as it was given."""

from pathlib import Path
from typing import Any

from foldwise.config.dataset import ReadOptions
from foldwise.domain import Check
from foldwise.errors import InputError
from foldwise.given.signature import Signature
from foldwise.read.tables import read_table


def read_as_given(
    data: Any, signature: Signature, options: ReadOptions, target: str, n_targets: int | None = None
) -> tuple[Any, list[Check]]:
    """Bring a file or data in memory into the form of `X`.

    `n_targets` is for a test set: how many of its rows have a target.
    """
    is_file = isinstance(data, str | Path)
    is_table = is_file or n_targets is not None
    if is_table and signature.kind == "other":
        raise InputError(
            "The model was trained on an X that is not a table, such as a sparse matrix or a "
            "list of texts. Give it the same kind of X, in Python: predict(X) or score(X, y)."
        )
    checks: list[Check] = []
    if is_file:
        text = [name for name, kind in signature.types.items() if kind.is_text]
        data, checks = read_table(Path(data), options, text=text)
    if n_targets is not None and len(data) != n_targets:
        raise InputError(f"{target!r} is missing in some rows. Leave them out.")
    if is_table and signature.kind == "array":
        return data.drop(columns=target, errors="ignore").to_numpy(), checks
    return signature.conform(data, is_file), checks
