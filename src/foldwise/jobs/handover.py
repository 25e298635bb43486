"""Results that are too large for an outcome. They lie beside it, for this run only."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from foldwise.files import atomic
from foldwise.score import Summary


class Handover:
    def leave_beside(self, outcome: Path) -> None:
        with atomic(outcome.with_suffix(".pickle")) as scratch:
            scratch.write_bytes(pickle.dumps(self, pickle.HIGHEST_PROTOCOL))

    @classmethod
    def beside(cls, outcome: Path) -> Self:
        return pickle.loads(outcome.with_suffix(".pickle").read_bytes())


@dataclass(frozen=True)
class ModelResults(Handover):
    """Beside `Scored`."""

    summary: Summary
    choices: list[tuple[Any, ...]]  # repeat, fold, kind, name, value
    tables: dict[str, pd.DataFrame]  # its rows of those that the config asks for
    external: dict[str, Summary] | str  # by test set, or the reason why there are none


@dataclass(frozen=True)
class DatasetTables(Handover):
    """Beside `Compared`."""

    tables: dict[str, pd.DataFrame]
    signature: dict[str, Any]  # of its rows, to tell whether another dataset has them too
