"""Reading and storing a dataset's external test sets, apart from the rows that are trained on."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from foldwise.checks.shift import moved_columns
from foldwise.config.dataset import DatasetConfig, ReadOptions
from foldwise.domain import Check
from foldwise.errors import InputErrors
from foldwise.explain.overlap import repeated_rows
from foldwise.files import atomic
from foldwise.given.arrays import Given
from foldwise.read import Dataset, text_of
from foldwise.read.as_given import read_as_given
from foldwise.read.model_data import read_to_score
from foldwise.store.data import GIVEN_FILE, TABLE_FILE, describe_data, external_folder, write_data
from foldwise.store.digests import digest
from foldwise.store.records import Record
from foldwise.store.tables import write_parquet


@dataclass
class StoredExternal:
    facts: list[tuple[str, Record]] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    key: str = ""  # of what the models are given to predict


def store_external(dataset: Dataset, settings: DatasetConfig, path: Path) -> StoredExternal:
    stored, errors = StoredExternal(), InputErrors()
    for name, source in settings.external.items():
        with errors.gathered(f"datasets.{dataset.name}.external.{name}"):
            _store(dataset, name, Path(source), settings.read, path, stored)
    errors.raise_any()
    return stored


def _store(
    dataset: Dataset,
    name: str,
    source: Path,
    options: ReadOptions,
    path: Path,
    stored: StoredExternal,
) -> None:
    schema, trained = dataset.schema, dataset.rows
    frame, X, rows, checks = read_to_score(
        source, schema, trained.classes, trained.positive, options
    )
    folder = external_folder(path, len(stored.facts))
    given = None
    if dataset.signature:
        as_given, _ = read_as_given(source, dataset.signature, options, schema.target, len(X))
        with atomic(given := folder / GIVEN_FILE) as scratch:
            scratch.write_bytes(Given(rows.y).pickled_with(as_given, {}))
    digests, files = write_data(folder, X, rows, text_of(frame, schema), given)
    stored.key = digest([stored.key, digests])[:12]
    write_parquet(folder / TABLE_FILE, frame)
    facts = describe_data(dataset.features, rows) | {
        "digests": digests,
        "carried": [column for column in dataset.carried if column in frame],
        "shift": [asdict(shift) for shift in moved_columns(dataset.X, X, schema)],
    }
    stored.facts.append((name, facts))
    stored.files += [f"{folder.name}/{file}" for file in (*files, TABLE_FILE)]
    stored.checks += [replace(c, message=f"External set {name!r}: {c.message}") for c in checks]
    if repeated := repeated_rows(dataset.X, trained, X, rows):
        message = (
            f"The external set {name!r} has rows that the models are trained on ({repeated:,} of "
            f"{len(X):,}), so its scores are too good. Remove them from one of the two files."
        )
        stored.checks.append(Check("external_overlap", None, message, undermines=True))
