"""The whole config."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, field_validator

from foldwise.config.base import Names, Section
from foldwise.config.comparison import Comparison
from foldwise.config.dataset import DatasetConfig
from foldwise.config.designs import Design, TableSize, designs_for
from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling

BASELINE = "baseline"


def _default_models() -> dict[str, ModelConfig]:
    models = {name: ModelConfig() for name in ("tree", "knn", "linear", "forest")}
    return models | {"naive_bayes": ModelConfig(task="classification")}


class Config(Section):
    """What foldwise evaluates. Relative paths start at the config file's folder."""

    seed: NonNegativeInt = 0
    datasets: dict[str, DatasetConfig] = Field(min_length=1)
    resampling: Resampling = Field(default_factory=Resampling)
    models: dict[str, ModelConfig] = Field(default_factory=_default_models, min_length=1)
    """Named models, or a list of learners. `baseline` is always added."""
    metrics: Names = Field(default_factory=list)
    """The first that suits the task is the primary metric. Default: all the usual ones."""
    comparison: Comparison = Field(default_factory=Comparison)
    learning_curve: list[Annotated[float, Field(gt=0, le=1)]] = Field(default_factory=list)
    """Fractions of the training rows on which to fit each model as well."""
    finalize: Literal["best", "all", "none"] = "best"
    """The models to refit on all rows and save."""
    python_path: Names = Field(default_factory=lambda: ["."])
    """Folders whose Python modules can be named as learners and steps."""
    out: str | None = None
    """The results folder. Default: `results` in the working folder."""

    @field_validator(
        "models", mode="before", json_schema_input_type=dict[str, ModelConfig | None] | list[str]
    )
    @classmethod
    def _name_listed_learners(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = given.split(",")
        if not isinstance(given, list | tuple):
            return given
        if not all(isinstance(name, str) for name in given):
            raise ValueError("Give a list of learners, or `name: {...}` entries with no dashes.")
        return {name.strip(): {} for name in given if name.strip()}

    def designs(self, dataset: str, size: TableSize | None = None) -> list[Design]:
        return designs_for(
            self.datasets[dataset].resampling, self.comparison, self.learning_curve, size
        )
