"""A model's held-out predictions, read for plotting."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from foldwise.domain import Floats
from foldwise.report.view import MOST_PREDICTIONS


class PredictionsFile:
    """The first repeats, as many as `MOST_PREDICTIONS` allows, a column at a time.

    `row_weights` has an entry for each row of the dataset.
    """

    def __init__(self, path: Path, row_weights: Floats | None = None) -> None:
        self._file, self._row_weights = pq.ParquetFile(path), row_weights
        repeats = self._file.read(["repeat"], use_threads=False).column(0).to_numpy()
        enough = max(1, np.count_nonzero(np.bincount(repeats).cumsum() <= MOST_PREDICTIONS))
        self._kept = pa.array(repeats < enough)

    @property
    def has_bounds(self) -> bool:
        return {"lower", "upper"} <= set(self._file.schema_arrow.names)

    def weights(self) -> Floats:
        rows = self.numbers("row").astype(np.intp)
        return np.ones(len(rows)) if self._row_weights is None else self._row_weights[rows]

    def numbers(self, column: str) -> Floats:
        return self.column(column).to_numpy()

    def column(self, name: str) -> pa.ChunkedArray:
        return self._file.read([name], use_threads=False).column(0).filter(self._kept)

    def classes(self, kind: str) -> dict[str, str]:
        """Each class's column of `prob` or `score`."""
        names = self._file.schema_arrow.names
        return {n.removeprefix(f"{kind}_"): n for n in names if n.startswith(f"{kind}_")}
