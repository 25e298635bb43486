"""What a test is about: one model's estimate of a metric, or the differences between models."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from foldwise.compare.context import DatasetContext
from foldwise.domain import Floats
from foldwise.score.samples.layout import Splits
from foldwise.score.samples.sample import defined_mean
from foldwise.score.summaries.evidence import Evidence

ROUNDING = 1e-11  # relative to the scores; less than this is floating-point noise
Pick = Callable[[Evidence], Floats | None]


class Contrasts:
    """The quantities that a test is about: here, each model's own estimate."""

    def __init__(
        self, context: DatasetContext, name: str, evidence: Sequence[Evidence], splits: Splits
    ) -> None:
        self.context, self.metric = context, context.metrics[name]
        self.evidence, self.splits = evidence, splits
        self.alpha = 1 - context.comparison.confidence

    @cached_property
    def centre(self) -> Floats:
        return self.contrast(np.array([evidence.estimate for evidence in self.evidence]))

    @property
    def lack_extra_fits(self) -> np.ndarray:
        marks = [np.nan if one.extra.failure else 0 for one in self.evidence]
        return np.isnan(self.contrast(np.array(marks, float)))

    def contrast(self, per_model: Floats) -> Floats:
        return per_model

    def has(self, pick: Pick) -> bool:
        return any(pick(evidence) is not None for evidence in self.evidence)

    def values(self, pick: Pick) -> Floats:
        """A row per contrast, which is NaN where a model lacks the values."""
        given = [pick(evidence) for evidence in self.evidence]
        shape = next((v.shape for v in given if v is not None), self.evidence[0].scores.shape)
        return self.contrast(np.array([np.full(shape, np.nan) if v is None else v for v in given]))


class Pairs(Contrasts):
    """Model a minus model b, in the order (0, 1), (0, 2), ..., (1, 2), ..."""

    def __init__(
        self, context: DatasetContext, name: str, evidence: Sequence[Evidence], splits: Splits
    ) -> None:
        if context.metrics[name].higher_is_better is None:
            best = context.metrics[name].best
            evidence = [one.mirrored(best) if one.estimate > best else one for one in evidence]
        super().__init__(context, name, evidence, splits)
        self.a, self.b = np.triu_indices(len(evidence), 1)
        sizes = np.nan_to_num([defined_mean(np.abs(one.scores)) for one in evidence])
        sizes = np.fmax(sizes, np.abs([one.estimate for one in evidence]))
        self.tolerance = ROUNDING * np.maximum(sizes[self.a], sizes[self.b])

    @cached_property
    def centre(self) -> Floats:
        """Over the splits on which both models have a value."""
        if self.has(lambda one: one.terms):
            return defined_mean(self.values(lambda one: one.terms))
        return super().centre

    def contrast(self, per_model: Floats) -> Floats:
        return per_model[self.a] - per_model[self.b]
