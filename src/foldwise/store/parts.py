"""Part files: the predictions of some batches of one model, as a fit job stores them."""

import json
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from foldwise.domain import Predictions
from foldwise.files import atomic
from foldwise.store.batches import Batch
from foldwise.store.records import write_record


@dataclass
class FittedBatch:
    batch: Batch
    splits: list[Predictions] = field(default_factory=list)
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    warnings: list[str] = field(default_factory=list)
    choices: list[tuple[int, str, str, str]] = field(
        default_factory=list
    )  # fold, kind, name, value


def write_part(fits: Path, batches: Sequence[FittedBatch]) -> None:
    splits = [split for fitted in batches for split in fitted.splits]
    columns = {
        name: np.concatenate([getattr(split, name) for split in splits] or [np.empty(0, int)])
        for name in ("fold", "row", "predicted")
    }
    kind = _common_score_kind(splits)
    if kind:
        columns |= {f"s{k}": values for k, values in enumerate(_stack_scores(splits).T)}
    notes = [
        {key: value for key, value in vars(fitted).items() if key != "splits"}
        | {"rows": sum(len(split.row) for split in fitted.splits), "score_kind": kind}
        for fitted in batches
    ]
    table = pa.table(columns, metadata={"batches": json.dumps(notes)})
    path = fits / f"part-{uuid.uuid4().hex[:12]}.parquet"
    with atomic(path) as scratch:
        pq.write_table(table, scratch, use_dictionary=False, write_statistics=False)
    write_record(path.with_suffix(".json"), {"batches": [b.batch for b in batches]}, [path.name])


def read_batches(files: Mapping[Batch, Path]) -> list[FittedBatch]:
    """Each batch with its splits as one block of predictions, in the order asked for."""
    by_file: dict[Path, set[Batch]] = defaultdict(set)
    for batch, path in files.items():
        by_file[path].add(batch)
    found = {}
    for path, wanted in by_file.items():
        table = pq.ParquetFile(path).read(use_threads=False)
        columns = [column.to_numpy() for column in table.columns]
        start = 0
        for notes in json.loads(table.schema.metadata[b"batches"]):
            rows = slice(start, start := start + notes.pop("rows"))
            if (batch := Batch(*notes.pop("batch"))) in wanted:
                found[batch] = _fitted(batch, notes, [column[rows] for column in columns])
    return [found[batch] for batch in files]


def join(blocks: Sequence[Predictions]) -> Predictions:
    """The blocks as one, sorted by repeat, fold and row."""
    repeat, fold, row, predicted = (
        np.concatenate([getattr(block, name) for block in blocks])
        for name in ("repeat", "fold", "row", "predicted")
    )
    order = np.lexsort((fold, repeat))  # stable, and each split's rows are in order already
    kind = _common_score_kind(blocks)
    scores = _stack_scores(blocks)[order] if kind else None
    return Predictions(repeat[order], fold[order], row[order], predicted[order], scores, kind)


def _fitted(batch: Batch, notes: dict[str, Any], columns: list[NDArray]) -> FittedBatch:
    fold, row, predicted, *scores = columns
    kind = notes.pop("score_kind")
    repeat = np.full(len(row), batch.repeat, np.int32)
    block = Predictions(
        repeat, fold, row, predicted, np.column_stack(scores) if kind else None, kind
    )
    return FittedBatch(batch, [block] if len(row) else [], **notes)


def _common_score_kind(blocks: Sequence[Predictions]) -> Any:
    """Probabilities from some splits and decision values from others cannot be pooled."""
    kinds = {block.score_kind for block in blocks}
    return kinds.pop() if len(kinds) == 1 else None


def _stack_scores(blocks: Sequence[Predictions]) -> NDArray:
    return np.concatenate([block.scores for block in blocks if block.scores is not None])
