"""A model's search for its parameters."""

from collections.abc import Mapping
from math import prod
from typing import Any, Self

from pydantic import Field, FiniteFloat, PositiveInt, model_validator

from foldwise import limits
from foldwise.config.base import Section


class Range(Section):
    """A range that a random search draws from."""

    low: FiniteFloat
    high: FiniteFloat
    log: bool = False
    integer: bool = False

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if not self.low < self.high:
            raise ValueError("`low` must be below `high`.")
        if self.log and self.low <= 0:
            raise ValueError("With `log`, `low` must be above 0.")
        if self.integer and not (self.low.is_integer() and self.high.is_integer()):
            raise ValueError("With `integer`, `low` and `high` must be whole numbers.")
        return self


class Tune(Section):
    """A key is a parameter of the learner, or `step.parameter`."""

    grid: dict[str, list[Any]] | None = None
    random: dict[str, list[Any] | Range] | None = None
    trials: PositiveInt = 20
    """Draws of a random search."""
    folds: int = Field(3, ge=2)
    metric: str | None = None
    """Default: accuracy or rmse. It never follows `metrics`."""

    @model_validator(mode="after")
    def _has_one_search(self) -> Self:
        if bool(self.grid) == bool(self.random):
            raise ValueError("Give either `grid` or `random`.")
        for key, values in self.space.items():
            if values == []:
                raise ValueError(f"{key!r} has no values. List those to try.")
        if self.n_candidates > limits.CANDIDATES:
            raise ValueError(
                f"The search has {self.n_candidates:,} candidates, over the limit of "
                f"{limits.CANDIDATES:,}. Use `random` with fewer `trials`."
            )
        return self

    @property
    def searcher(self) -> str:
        return "grid" if self.grid else "random"

    @property
    def n_candidates(self) -> int:
        return prod(map(len, self.grid.values())) if self.grid else self.trials

    @property
    def space(self) -> Mapping[str, list[Any] | Range]:
        return self.grid or self.random or {}
