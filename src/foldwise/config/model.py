"""A model: a learner with its steps, parameters and tuning."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from foldwise.config.base import Section
from foldwise.config.tune import Tune


class TunedThreshold(Section):
    """A threshold chosen inside each split."""

    metric: str | None = None
    recall: float | None = Field(None, gt=0, le=1)
    """The recall that is required."""
    folds: int = Field(3, ge=2)

    @model_validator(mode="after")
    def _has_one_aim(self) -> Self:
        if (self.metric is None) == (self.recall is None):
            raise ValueError("Give either `metric` or `recall`.")
        return self


class Resources(Section):
    """What one job may use. A change refits nothing, though threads can alter the last digits."""

    threads: PositiveInt = 1
    mem_mb: PositiveInt | None = None
    runtime_minutes: PositiveFloat | None = None


class ModelConfig(Section):
    learner: str = ""
    """A name from `foldwise list`, or an import path. Default: the model's name."""
    params: dict[str, Any] = Field(default_factory=dict)
    steps: list[dict[str, dict[str, Any]]] = Field(default_factory=list)
    """In order: a step's name, or `{name: {parameter: value}}`."""
    tune: Tune | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] | TunedThreshold | None = None
    """For two classes: the probability from which the positive class is predicted."""
    calibrate: Literal["sigmoid", "isotonic"] | None = None
    task: Literal["classification", "regression"] | None = None
    """Use the model only on datasets of this task."""
    pickle: str | None = None
    """A file that holds the estimator object. `foldwise.evaluate` sets it."""
    resources: Resources = Field(default_factory=Resources)

    @field_validator(
        "steps", mode="before", json_schema_input_type=list[str | dict[str, dict[str, Any] | None]]
    )
    @classmethod
    def _spell_out_steps(cls, given: Any) -> Any:
        steps = []
        for step in given if isinstance(given, list | tuple) else [given] if given else []:
            named = {step: {}} if isinstance(step, str) else step
            if not isinstance(named, dict) or len(named) != 1:
                raise ValueError("Write each step as `name` or `{name: {parameter: value}}`.")
            steps.append({name: params or {} for name, params in named.items()})
        return steps

    @property
    def named_steps(self) -> list[tuple[str, dict[str, Any]]]:
        return [item for step in self.steps for item in step.items()]

    @property
    def tuned_threshold(self) -> TunedThreshold | None:
        return self.threshold if isinstance(self.threshold, TunedThreshold) else None

    @property
    def candidates(self) -> dict[str, "ModelConfig"]:
        """The models that a `select` learner picks among, once the config is resolved."""
        if self.learner != "select" or self.pickle:
            return {}
        return {name: ModelConfig(**model) for name, model in self.params["models"].items()}
