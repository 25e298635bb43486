"""What is stored with a final model. Every later release must read this."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.given.signature import Signature
from foldwise.score.custom.functions import typed_labels
from foldwise.store.folder import FORMAT_VERSION
from foldwise.tasks import Task, stored_task


class Subgroups(BaseModel):
    """The levels of one of the run's `subgroups` columns."""

    estimates: dict[str, dict[str, float | None]]
    """By level: the primary metric's `estimate`, `lower` and `upper`."""
    ranges: dict[str, float]
    """By level, where numbers were cut into ranges: the highest."""


class Card(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    format_version: int = FORMAT_VERSION
    dataset: str
    model: str
    target: str
    id: str | None
    classes: tuple[str, ...] | None
    positive: int | None
    estimates: list[dict[str, Any]]
    """The model's rows of `tables/metrics`: how well it should do on new data."""
    choices: list[tuple[str, str, str]]
    settings: ModelConfig
    resampling: Resampling
    seed: int
    python_path: list[str]
    features: list[tuple[str, tuple[str, ...] | None]]
    columns: dict[str, Any]
    """How the training table's columns were typed and encoded."""
    versions: dict[str, str | None]
    sources: dict[str, str | None]
    """The SHA-256 of each of the user's modules that the model was evaluated with."""
    training_data: str
    """The SHA-256 of the file that a refit needs."""
    given: Signature | None = None
    sklearn_config: dict[str, Any] = {}
    """What `sklearn.set_config` had changed."""
    variables: dict[str, str] = {}
    """A digest of each of the user's module variables that had been changed in memory."""
    metrics: list[Any] = []
    """As in the config."""
    costs: dict[str, dict[str, float]] | None = None
    decides_by_cost: bool = False
    """Whether the model predicts the class of least expected cost."""
    confidence: float = 0.95
    training_mean: float | None = None
    """Of a numeric target, for the metrics that refer to it."""
    prediction_interval: float | None = None
    n_among_best: int = 1
    """How many models, this one included, could as well have had the best estimate."""
    subgroups: dict[str, Subgroups] = {}

    @property
    def carried(self) -> list[str]:
        """The columns to copy into the predictions: the id, and a forecast's series and time."""
        history = self.columns.get("history") or {"series": [], "time": []}
        names = [self.id, *history["series"], *(column["name"] for column in history["time"])]
        return [name for name in dict.fromkeys(names) if name is not None]

    @property
    def task(self) -> Task:
        return stored_task(self.columns.get("task"), self.classes)

    @property
    def labels(self) -> NDArray:
        """The user's label for each class. scikit-learn expects them sorted, as in `classes_`."""
        return np.array(self.given.labels) if self.given else typed_labels(self.classes or ())
