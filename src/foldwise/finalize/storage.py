"""A model's files. The `.skops` file is a plain skops archive with the card as a further member."""

import json
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from foldwise.domain import Floats, Rows
from foldwise.errors import InputError
from foldwise.files import atomic, write_text
from foldwise.finalize.card import Card
from foldwise.fit import TRUSTED_TYPES
from foldwise.store.data import row_arrays
from foldwise.store.digests import file_digest
from foldwise.store.folder import refuse_newer_format

TRAINING_DATA = "training_data.npz"
_CARD_MEMBER = "foldwise.json"


class UnsavableModel(Exception):
    pass


def save_estimator(estimator: Any, path: Path) -> None:
    import skops.io

    try:
        archive = skops.io.dumps(estimator)
        # skops writes some objects, such as lambdas, that it cannot load again.
        unknown = skops.io.get_untrusted_types(data=archive)
        if local := [name for name in unknown if name.startswith("__main__.") or "<" in name]:
            raise TypeError(f"{local[0]} is not defined at the top of an importable module")
        if set(unknown) - set(TRUSTED_TYPES):
            skops.io.loads(archive, trusted=unknown)
    except Exception as error:
        raise UnsavableModel(f"skops cannot save it: {type(error).__name__}: {error}") from error
    with atomic(path) as scratch:
        scratch.write_bytes(archive)


def attach_card(estimator: Path, card: Card, path: Path) -> None:
    text = card.model_dump_json(indent=2) + "\n"
    with atomic(path) as scratch:
        shutil.copyfile(estimator, scratch)
        with zipfile.ZipFile(scratch, "a") as archive:
            archive.writestr(_CARD_MEMBER, text)
    write_text(path.with_suffix(".json"), text)


def read_card(path: Path) -> Card:
    try:
        with zipfile.ZipFile(path) as archive:
            card = json.loads(archive.read(_CARD_MEMBER))
        refuse_newer_format(card["format_version"], path)
        return Card.model_validate(card)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (zipfile.BadZipFile, KeyError, json.JSONDecodeError, ValidationError) as error:
        raise InputError(
            f"{path.name} is damaged, or is not a model that foldwise saved. "
            "Give a .skops file from a results folder's models/."
        ) from error


def load_estimator(path: Path, trusted: Sequence[str]) -> Any:
    import skops.io

    try:
        needed = skops.io.get_untrusted_types(file=path)
        refuse_untrusted(path, set(needed) - set(TRUSTED_TYPES), trusted)
        return skops.io.load(path, trusted=needed)
    except InputError:
        raise
    except ImportError as error:
        raise InputError(
            f"{path.name} needs the module {error.name!r}. "
            "Install it, or run the command in the folder that holds it."
        ) from error
    except Exception as error:
        raise InputError(
            f"{path.name} cannot be loaded ({type(error).__name__}: {error}). "
            "Add --refit to rebuild it from its stored data."
        ) from error


def refuse_untrusted(path: Path, needed: set[str], trusted: Sequence[str]) -> None:
    if unknown := sorted(needed - set(trusted)):
        raise InputError(
            f"{path.name} uses code that foldwise does not know. If you trust it, add: "
            f"--trust {','.join(unknown)}"
        )


def save_training_data(X: Floats, rows: Rows, path: Path) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, X=X, **row_arrays(rows))


def load_training_data(path: Path, card: Card) -> tuple[Floats, Rows]:
    if file_digest(path) != card.training_data:
        raise InputError(
            f"A refit needs {path}, which is missing, damaged or from another run. "
            "Keep the model together with the other files of its folder."
        )
    with np.load(path) as stored:
        arrays = dict(stored)
    X, y = arrays.pop("X"), arrays.pop("y")
    return X, Rows(card.task, y, card.classes, card.positive, arrays)
