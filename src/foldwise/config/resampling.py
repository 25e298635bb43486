"""How rows are split."""

from math import inf
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, PositiveInt, field_validator

from foldwise.config.base import Section
from foldwise.config.durations import Length, seconds_in
from foldwise.config.schemes import SCHEMES, SchemeType

if TYPE_CHECKING:
    Scheme = str
else:
    Scheme = Literal[tuple(SCHEMES)]


class Resampling(Section):
    scheme: Scheme = "kfold"
    """Unless set, it follows from `time`, `fold`, `test_path` or a lone `test_size`."""
    folds: int = Field(default=10, ge=2)
    """Folds of kfold; test periods of temporal."""
    repeats: PositiveInt | Literal["auto"] = 10
    """Repeats of kfold and holdout. auto: fewer on large tables. The other schemes have one."""
    test_size: float = Field(default=1 / 3, gt=0, lt=1)
    """The share of rows that a holdout tests, rounded up to a whole row."""
    stratify: bool = True
    """Keep the class shares, or the target's quantile bins, alike in all folds."""
    gap: float | str = 0.0
    """temporal: train only on rows more than this before the test period. A duration such as 14d
    for dates, or else a number in the time column's units."""
    period: Length | None = None
    """temporal: the length of each test period, such as 28d. The last ends with the data.
    Default: equal shares of the rows."""
    window: Length | None = None
    """temporal: train only on this much of the past, such as 730d. Default: all of it."""
    folds_per_job: PositiveInt | Literal["auto"] = "auto"
    """How the fits are cut into jobs. It never changes a result."""

    @property
    def scheme_type(self) -> SchemeType:
        return SCHEMES[self.scheme]

    @property
    def folds_per_repeat(self) -> int | None:
        """The number of splits in a repeat, or None where it depends on the data."""
        keys = self.scheme_type.keys
        return self.folds if "folds" in keys else 1 if "test_size" in keys else None

    @field_validator("gap", mode="before")
    @classmethod
    def _check_gap(cls, given: Any) -> float | str:
        try:
            number = float(str(given))
        except ValueError:
            seconds_in(str(given))
            return str(given)
        if not 0 <= number < inf:
            raise ValueError("A gap is 0 or more.")
        return number
