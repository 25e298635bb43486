"""A results folder, opened."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from foldwise.errors import InputError, suggest
from foldwise.files import read_json, write_json
from foldwise.report import notebook_html
from foldwise.store.folder import (
    FORMAT_VERSION,
    Folder,
    model_path,
    refuse_newer_format,
    table_path,
)
from foldwise.store.lock import lock
from foldwise.store.publish import RUN_FILE, owned_files, publish, seal_stage
from foldwise.store.tables import write_tables

if TYPE_CHECKING:
    from foldwise.finalize.model import FinalModel


class Results:
    """Each table is a DataFrame attribute, such as `metrics` or `comparisons`.

    `run` holds the content of `run.json`, and `tables` all the tables by name.
    """

    def __init__(self, out: str | Path) -> None:
        self.out = Path(out).expanduser().absolute()
        try:
            self.run: dict[str, Any] = read_json(self.out / RUN_FILE)
            version = int(self.run["format_version"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{out} holds no results: its {RUN_FILE} is missing or damaged. "
                "Give the folder that a run wrote, or run it again."
            ) from error
        refuse_newer_format(version, self.out)
        listed = self.run.get("files") or [
            path.relative_to(self.out) for path in sorted(self.out.glob("tables/*"))
        ]
        # Read now, so that a later run into the same folder cannot mix two results.
        self.tables = {
            path.stem: _read(self.out / path)
            for path in map(Path, listed)
            if path.match("tables/*.parquet") and len(path.parts) == 2
        }

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"There is no table {name!r}. {suggest(name, tables)}")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    @property
    def verdict(self) -> str:
        """What the evidence allows, in plain words."""
        several = self.verdicts["dataset"].nunique() > 1
        return "\n".join(
            f"{row.dataset}: {row.text}" if several and pd.notna(row.dataset) else str(row.text)
            for row in self.verdicts.itertuples()
        )

    def data(self, dataset: str | None = None) -> pd.DataFrame:
        """The table as read. `dataset` may be left out where there is just one."""
        return _read(table_path(self.out, "data", self._dataset(dataset)))

    def splits(self, dataset: str | None = None) -> pd.DataFrame:
        return _read(table_path(self.out, "splits", self._dataset(dataset)))

    def predictions(self, model: str, dataset: str | None = None) -> pd.DataFrame:
        dataset = self._dataset(dataset)
        scored = self.models.loc[self.models["status"] == "ok"]
        model = _choose(model, scored.loc[scored["dataset"] == dataset, "model"], "scored model")
        return _read(model_path(self.out, "predictions", dataset, model, ".parquet"))

    def final_model(
        self,
        model: str | None = None,
        dataset: str | None = None,
        *,
        trusted: Sequence[str] = (),
        refit: bool = False,
    ) -> "FinalModel":
        from foldwise.finalize.model import load_model

        dataset, saved = self._dataset(dataset), self.final_models.dropna(subset="path")
        model = _choose(model, saved.loc[saved["dataset"] == dataset, "model"], "saved model")
        path = model_path(self.out, "models", dataset, model, ".skops")
        return load_model(path, trusted=trusted, refit=refit)

    def __repr__(self) -> str:
        return (
            f"Results({str(self.out)!r})\n{self.leaderboard.to_string(index=False)}\n{self.verdict}"
        )

    def _repr_html_(self) -> str:
        return notebook_html(self.tables, self.run, self.out)

    def _dataset(self, name: str | None) -> str:
        return _choose(name, self.datasets["dataset"], "dataset")


def load(out: str | Path = "results") -> Results:
    """Open the results that a run wrote to `out`."""
    return Results(out)


def write_compared(out: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    """Store the tables of results that were made elsewhere."""
    folder = Folder(out.absolute())
    if any(name.startswith("data/") for name in owned_files(folder)):
        raise InputError(f"{out} holds the results of `foldwise run`. Choose another --out.")
    lock(folder)
    with tempfile.TemporaryDirectory(dir=folder.work) as scratch:
        stage = Path(scratch)
        write_tables(stage, tables)
        write_json(stage / RUN_FILE, {"format_version": FORMAT_VERSION})
        publish(folder, stage, seal_stage(stage))


def _choose(name: str | None, names: pd.Series, kind: str) -> str:
    if name is None and len(names) == 1:
        return str(names.iloc[0])
    if name is None:
        raise InputError(f"Name the {kind}. {suggest('', names)}")
    if name not in set(names):
        raise InputError(f"There is no {kind} {name!r}. {suggest(name, names)}")
    return name


def _read(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is missing or damaged. Run the evaluation again.") from error
