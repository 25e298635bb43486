"""A dataset as the jobs use it: encoded and split once, in files that they map into memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from foldwise.config.designs import MAIN
from foldwise.domain import Feature, Floats, Partition, Rows
from foldwise.files import atomic, read_json, write_json
from foldwise.given import Given
from foldwise.store.folder import DATA_RECORD
from foldwise.store.records import Record, read_record

TABLE_FILE = "table.parquet"
SPLITS_FILE = "splits.parquet"
TEXT_FILE = "text.json"
GIVEN_FILE = "given.pickle"


@dataclass(frozen=True)
class StoredData:
    path: Path
    record: Record
    _mapped: dict[str, NDArray] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def open(cls, path: Path) -> Self:
        record = read_record(path / DATA_RECORD)
        if record is None:
            raise FileNotFoundError(f"{path / DATA_RECORD} is gone. Run the same command again.")
        return cls(path, record)

    @property
    def X(self) -> Floats:
        return self._array("X")

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        return tuple(
            Feature(name, None if levels is None else tuple(levels), dtype)
            for name, levels, dtype in self.record["features"]
        )

    @cached_property
    def rows(self) -> Rows:
        classes = self.record["classes"]
        arrays = {name: self._array(name) for name in self.record["row_arrays"]}
        y, positive = arrays.pop("y"), self.record["positive"]
        task, order = self.record["task"], self.record.get("order")
        return Rows(task, y, classes and tuple(classes), positive, arrays, order)

    @cached_property
    def text(self) -> dict[str, NDArray]:
        columns = read_json(self.path / TEXT_FILE) if self.record["text"] else {}
        return {name: np.array(cells, object) for name, cells in columns.items()}

    @cached_property
    def given(self) -> Given | None:
        return Given.load(self.path / GIVEN_FILE) if self.record["is_given"] else None

    @cached_property
    def external(self) -> dict[str, "StoredData"]:
        """The external test sets. Each is stored like a dataset, but has no splits."""
        return {
            name: StoredData(external_folder(self.path, position), self.record | facts)
            for position, (name, facts) in enumerate(self.record["external"])
        }

    def table(self, columns: Sequence[str]) -> pa.Table:
        return pq.ParquetFile(self.path / TABLE_FILE).read(list(columns))

    def partitions(self, design: str) -> list[Partition]:
        if design == MAIN and self.given and self.given.partitions:
            return self.given.partitions
        return [Partition(*repeat) for repeat in self._array(f"splits-{design}")]

    def _array(self, name: str) -> NDArray:
        if name not in self._mapped:
            self._mapped[name] = np.asarray(np.load(self.path / f"{name}.npy", mmap_mode="r"))
        return self._mapped[name]


def external_folder(path: Path, position: int) -> Path:
    return path / f"external-{position}"


def row_arrays(rows: Rows) -> dict[str, NDArray]:
    return {"y": rows.y, **rows.roles}


def write_arrays(
    path: Path,
    X: Floats,
    features: Sequence[Feature],
    rows: Rows,
    text: Mapping[str, NDArray],
    partitions: Mapping[str, Sequence[Partition]],
) -> tuple[Record, list[str]]:
    """Returns what `StoredData` needs in the record, and the names of the files."""
    facts: Record = {
        "features": [[feature.name, feature.levels, feature.dtype] for feature in features],
        "classes": rows.classes,
        "order": rows.order,
        "row_arrays": list(row_arrays(rows)),
    }
    arrays = {"X": X, **row_arrays(rows)}
    for design, repeats in partitions.items():
        arrays[f"splits-{design}"] = np.array([[p.test_fold, p.first_train] for p in repeats])
    for name, array in arrays.items():
        with atomic(path / f"{name}.npy") as scratch, scratch.open("wb") as file:
            # `np.save` reports a full disk with no error number, unless it streams.
            np.lib.format.write_array_header_2_0(
                file, np.lib.format.header_data_from_array_1_0(array)
            )
            file.write(np.ascontiguousarray(array).ravel().view(np.uint8).data)
    if text:
        write_json(path / TEXT_FILE, {name: cells.tolist() for name, cells in text.items()})
    facts |= {"positive": rows.positive, "task": rows.task, "text": list(text)}
    return facts, [f"{name}.npy" for name in arrays] + [TEXT_FILE] * bool(text)
