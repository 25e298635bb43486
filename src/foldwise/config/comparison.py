"""How estimates are bounded and models compared."""

from typing import Literal

from pydantic import Field, NonNegativeFloat

from foldwise.config.base import Section


class Comparison(Section):
    confidence: float = Field(default=0.95, gt=0, lt=1)
    """The level of every interval; tests pass below 1 minus it."""
    test: Literal[
        "auto",
        "corrected_t",
        "repeated_t",
        "conservative_z",
        "five_by_two",
        "mcnemar",
        "delong",
        "bootstrap",
    ] = "auto"
    """auto: corrected_t, or on one test set mcnemar, delong or bootstrap, by the metric."""
    adjust: Literal["holm", "bh", "bonferroni", "none"] = "holm"
    """How p-values allow for the number of pairs of models, within a dataset and metric."""
    rope: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """Per metric, in its own units: the largest difference that does not matter in practice."""
