"""Storing what is in memory under the results folder, where the jobs find it."""

import hashlib
from typing import Any

import pandas as pd

from foldwise.errors import InputError, refusing
from foldwise.files import atomic, file_name
from foldwise.read.formats.stored import storable
from foldwise.store.digests import file_digest
from foldwise.store.folder import Folder


@refusing("The table cannot be stored", "Give columns of numbers, text, categories or dates.")
def store_frame(frame: pd.DataFrame, name: str, folder: Folder) -> str:
    frame = frame.rename(columns=str).reset_index(drop=True)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"Two columns are called {repeated!r}. Rename one.")
    frame = pd.DataFrame({column: storable(cells) for column, cells in frame.items()})
    return store_bytes(frame.to_parquet(), f"/{file_name(name)}.parquet", folder)


def store_object(given: Any, folder: Folder) -> str:
    from foldwise.plan.user_code import session  # a call with no objects needs no scikit-learn

    return store_bytes(session.dumps(given), ".pickle", folder)


def store_bytes(content: bytes, ending: str, folder: Folder) -> str:
    """Named by its content, so that no other call can change what a run is reading."""
    digest = hashlib.sha256(content).hexdigest()
    path = folder.inputs / f"{digest[:20]}{ending}"
    if file_digest(path) != digest:
        with atomic(path) as scratch:
            scratch.write_bytes(content)
    return str(path)
