"""How estimates are bounded and models compared."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field, NonNegativeFloat

from foldwise.config.base import Section
from foldwise.config.designs import Design, TableSize, blocks_for
from foldwise.config.resampling import Resampling
from foldwise.config.statistical_tests import TESTS

if TYPE_CHECKING:
    TestName = str
else:
    TestName = Literal[("auto", *TESTS)]


class Comparison(Section):
    confidence: float = Field(default=0.95, gt=0, lt=1)
    """The level of every interval; tests pass below 1 minus it."""
    test: TestName = "auto"
    """auto: calibrated_t where its extra fits are affordable, and otherwise one that needs none."""
    adjust: Literal["holm", "bh", "bonferroni", "none"] = "holm"
    """How p-values allow for the number of pairs of models, within a dataset and metric."""
    rope: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """Per metric, in its own units: the largest difference that does not matter in practice."""

    def further_design(self, resampling: Resampling, size: TableSize | None) -> Design | None:
        """The splits that the test needs beside the main ones."""
        if self.test == "auto":
            return blocks_for(resampling, size, is_named=False)
        return TESTS[self.test].splits(resampling, size)
