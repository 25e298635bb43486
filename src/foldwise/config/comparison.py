"""How estimates are bounded and models compared."""

from typing import Literal

from pydantic import Field, NonNegativeFloat

from foldwise.config.base import Section


class Comparison(Section):
    confidence: float = Field(0.95, gt=0, lt=1)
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
    adjust: Literal["holm", "bh", "bonferroni", "none"] = "holm"
    rope: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """Per metric, in its own units: the largest difference that does not matter in practice."""
