"""Scoring candidates on the inner folds, and naming the winner."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldwise.errors import InputError
from foldwise.fit.cache import SearchCache
from foldwise.fit.inner import InnerScorer, inner_splits
from foldwise.fit.training import Fit, FitContext, TrainingSet
from foldwise.fit.tuning.candidates import Candidate
from foldwise.steps.wrapper import standing


class Contest:
    """One search's inner folds, metric and first failure."""

    def __init__(
        self, context: FitContext, data: TrainingSet, fit: Fit, folds: int, metric: str | None
    ) -> None:
        self.context, self.fit = replace(context, cache=SearchCache(context.cache)), fit
        self.rows, self.scorer = data.rows, InnerScorer.of(metric, context, data.rows)
        splits = inner_splits(context, folds, data.rows)
        self.folds = [(data.take(train), data.take(test)) for train, test in splits]
        self._failure: tuple[Candidate, Exception] | None = None

    def score_candidate(self, candidate: Candidate, fold: int) -> float:
        """Higher is better. NaN is undefined, and a failure is minus infinity."""
        training, held_out = self.folds[fold]
        try:
            with np.errstate(invalid="ignore"):
                return self.scorer(self.fit(candidate.model, self.context, training), held_out)
        except Exception as error:  # a user's learner may raise anything
            self._failure = self._failure or (candidate, error)
            return -np.inf

    def best_of(self, candidates: Sequence[Candidate]) -> Candidate:
        """The first wins a tie."""
        folds = range(len(self.folds))
        found = [
            standing(np.array([self.score_candidate(c, f) for f in folds])) for c in candidates
        ]
        if not any(defined for defined, _ in found):
            if self._failure:
                raise self._failure[1]
            raise InputError(
                f"{self.scorer.metric} is undefined in every inner fold, so nothing can be chosen "
                "by it. Use another metric, or fewer inner folds."
            )
        if self._failure:
            failed, error = self._failure
            name = ", ".join(f"{key} = {value}" for _, key, value in failed.choices)
            warnings.warn(f"The candidate {name} failed, and ranks last: {error}", stacklevel=1)
        return candidates[found.index(max(found))]
