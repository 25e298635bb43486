"""Part files: the predictions of some batches of one model, as a fit job stores them."""

import json
import pickle
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from foldwise.domain import Predictions
from foldwise.files import atomic
from foldwise.saved_names import unpickle
from foldwise.store.batches import Batch
from foldwise.store.records import write_record
from foldwise.store.tables import write_rows

_SCORE = "score:"  # and the class's position


@dataclass
class FittedBatch:
    batch: Batch
    splits: list[Predictions] = field(default_factory=list)
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    wall_seconds: float = 0.0
    warnings: list[str] = field(default_factory=list)
    # Each is a fold, a kind, a name and a value.
    choices: list[tuple[int, str, str, str]] = field(default_factory=list)
    forms: list[str] = field(default_factory=list)  # of the learner's input
    outputs: dict[str, dict[int, Any]] = field(default_factory=dict)  # by name and fold


def write_part(fits: Path, batches: Sequence[FittedBatch]) -> None:
    splits = [split for fitted in batches for split in fitted.splits]
    whole = _stacked(splits) if splits else Predictions(*np.empty((4, 0), int))
    columns = {"fold": whole.fold, "row": whole.row, "predicted": whole.predicted, **whole.columns}
    if whole.scores is not None:
        columns |= {f"{_SCORE}{k}": values for k, values in enumerate(whole.scores.T)}
    notes = [
        {key: value for key, value in vars(fitted).items() if key not in ("splits", "outputs")}
        | {"rows": sum(len(split.row) for split in fitted.splits), "score_kind": whole.score_kind}
        for fitted in batches
    ]
    table = pa.table(columns, metadata={"batches": json.dumps(notes)})
    path = fits / f"part-{uuid.uuid4().hex[:12]}.parquet"
    write_rows(path, table, is_internal=True)
    files = [path]
    for name in sorted({name for fitted in batches for name in fitted.outputs}):
        files.append(path.with_suffix(f".{name}.pickle"))
        outputs = {tuple(fitted.batch): fitted.outputs.get(name, {}) for fitted in batches}
        with atomic(files[-1]) as scratch:
            scratch.write_bytes(pickle.dumps(outputs, pickle.HIGHEST_PROTOCOL))
    seconds = sum(fitted.wall_seconds for fitted in batches)
    facts = {"batches": [fitted.batch for fitted in batches], "seconds": seconds}
    write_record(path.with_suffix(".json"), facts, [file.name for file in files])


def read_outputs(
    files: Mapping[Batch, Path], name: str
) -> Iterator[tuple[tuple[str, int, int], Any]]:
    """Each split's further output of this name, under its design, repeat and fold."""
    for path in dict.fromkeys(files.values()):
        if (file := path.with_suffix(f".{name}.pickle")).exists():
            for batch, by_fold in unpickle(file.read_bytes()).items():
                if files.get(batch) == path:
                    yield from (((*batch[:2], fold), value) for fold, value in by_fold.items())


def read_batches(files: Mapping[Batch, Path]) -> list[FittedBatch]:
    """Each batch with its splits as one block of predictions, in the order asked for."""
    by_file: dict[Path, set[Batch]] = defaultdict(set)
    for batch, path in files.items():
        by_file[path].add(batch)
    by_batch = {}
    for path, wanted in by_file.items():
        table = pq.ParquetFile(path).read(use_threads=False)
        columns = {name: table[name].to_numpy() for name in table.column_names}
        start = 0
        for notes in json.loads(table.schema.metadata[b"batches"]):
            rows = slice(start, start := start + notes.pop("rows"))
            if (batch := Batch(*notes.pop("batch"))) in wanted:
                by_batch[batch] = _fitted(batch, notes, {n: c[rows] for n, c in columns.items()})
    return [by_batch[batch] for batch in files]


def join(blocks: Sequence[Predictions]) -> Predictions:
    """The blocks as one, sorted by repeat, fold and row."""
    whole = _stacked(blocks)
    # The sort is stable, and each split's rows are in order already.
    return whole.take(np.lexsort((whole.fold, whole.repeat)))


def _stacked(blocks: Sequence[Predictions]) -> Predictions:
    def stack(name: str) -> NDArray:
        return np.concatenate([getattr(block, name) for block in blocks])

    # Probabilities from some splits and decision values from others cannot be pooled.
    kinds = {block.score_kind for block in blocks}
    kind = kinds.pop() if len(kinds) == 1 else None
    further = {n: np.concatenate([block.columns[n] for block in blocks]) for n in blocks[0].columns}
    repeat, fold, row, predicted = map(stack, ("repeat", "fold", "row", "predicted"))
    scores = stack("scores") if kind else None
    return Predictions(repeat, fold, row, predicted, scores, kind, further)


def _fitted(batch: Batch, notes: dict[str, Any], columns: dict[str, NDArray]) -> FittedBatch:
    fold, row, predicted = map(columns.pop, ("fold", "row", "predicted"))
    scores = [columns.pop(name) for name in list(columns) if name.startswith(_SCORE)]
    kind, repeat = notes.pop("score_kind"), np.full(len(row), batch.repeat, np.int32)
    matrix = np.column_stack(scores) if kind else None
    block = Predictions(repeat, fold, row, predicted, matrix, kind, columns)
    return FittedBatch(batch, [block] if len(row) else [], **notes)
