"""How rows are split."""

from typing import Literal

from pydantic import Field, PositiveInt

from foldwise.config.base import Section

Scheme = Literal["holdout", "kfold", "loo", "temporal", "predefined"]


class Resampling(Section):
    scheme: Scheme = "kfold"
    """Unless set, it follows from `time`, `fold`, `test_path` or a lone `test_size`."""
    folds: int = Field(default=10, ge=2)
    """Folds of kfold; test periods of temporal."""
    repeats: PositiveInt = 10
    """Repeats of kfold and holdout. The other schemes have no randomness, and one repeat."""
    test_size: float = Field(default=1 / 3, gt=0, lt=1)
    """The share of rows that a holdout tests, rounded up to a whole row."""
    stratify: bool = True
    """Keep the class shares, or the target's quantile bins, alike in all folds."""
    folds_per_job: PositiveInt | Literal["auto"] = "auto"
    """How the fits are cut into jobs. It never changes a result."""
