"""Scoring candidates on the inner folds, and naming the winner."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from foldwise.config.model import ModelConfig
from foldwise.domain import Floats
from foldwise.errors import InputError
from foldwise.fit.cache import SearchCache
from foldwise.fit.inner import InnerScorer, inner_splits
from foldwise.fit.training import Fit, FitContext, TrainingSet
from foldwise.fit.tuning.candidates import Candidate
from foldwise.fit.tuning.fold import InnerFold, input_key, is_plain
from foldwise.fit.tuning.sharing import SHARING
from foldwise.steps.wrapper import standing

FAILED = -np.inf


class Contest:
    """One search's inner folds, metric and first failure."""

    def __init__(
        self, context: FitContext, data: TrainingSet, fit: Fit, folds: int, metric: str | None
    ) -> None:
        self.context = context = replace(context, cache=SearchCache(context.cache))
        self.rows, self.scorer = data.rows, InnerScorer.of(metric, context, data.rows)
        self.folds = [
            InnerFold(data.take(train), data.take(test), context, self.scorer, fit)
            for train, test in inner_splits(context, folds, data.rows)
        ]
        self._failure: tuple[Candidate, Exception] | None = None

    def score_candidate(self, candidate: Candidate, fold: InnerFold) -> float:
        """Higher is better, and NaN is undefined."""
        with self.attempt(candidate):
            return fold.score(candidate.model)
        return FAILED

    @contextmanager
    def attempt(self, candidate: Candidate) -> Iterator[None]:
        """A candidate that fails only loses. Its error is kept for the message."""
        try:
            with np.errstate(invalid="ignore"):
                yield
        except Exception as error:  # a user's learner may raise anything
            self._failure = self._failure or (candidate, error)

    def best_of(self, candidates: Sequence[Candidate]) -> Candidate:
        """Score every candidate on every fold."""
        scores = np.empty((len(candidates), len(self.folds)))
        families = _families([candidate.model for candidate in candidates])
        for column, fold in enumerate(self.folds):
            for family in families:
                shared = _shared_scores([candidates[k].model for k in family], fold)
                for k, score in zip(family, shared, strict=True):
                    scores[k, column] = (
                        self.score_candidate(candidates[k], fold) if score is None else score
                    )
            fold.release()
        return self.winner(candidates, list(scores))

    def winner(self, candidates: Sequence[Candidate], scores: Sequence[Floats]) -> Candidate:
        """The first wins a tie."""
        found = [standing(by_fold) for by_fold in scores]
        if not any(defined for defined, _ in found):
            if self._failure:
                raise self._failure[1]
            raise InputError(
                f"{self.scorer.metric} is undefined in every inner fold, so nothing can be chosen "
                f"by it: {self.scorer.entry.why_undefined()}. "
                "Use another metric, or fewer inner folds."
            )
        if self._failure:
            failed, error = self._failure
            name = ", ".join(f"{key} = {value}" for _, key, value in failed.choices)
            warnings.warn(f"The candidate {name} failed, and ranks last: {error}", stacklevel=1)
        return candidates[found.index(max(found))]


def _size(model: ModelConfig) -> int | None:
    """The number of trees, rounds or neighbours, if a larger fit could answer for it."""
    if model.learner not in SHARING or not is_plain(model):
        return None
    size = model.params.get(SHARING[model.learner].parameter)
    return size if type(size) is int and size > 0 else None


def _families(models: Sequence[ModelConfig]) -> list[list[int]]:
    """Positions of models that differ only in size. Families with the same input are adjacent."""
    by_input: dict[str, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    for k, model in enumerate(models):
        family: object = k
        if _size(model):
            family = repr(model.params | {SHARING[model.learner].parameter: None})
        by_input[input_key(model)][family].append(k)
    return [family for families in by_input.values() for family in families.values()]


def _shared_scores(family: Sequence[ModelConfig], fold: InnerFold) -> list[float | None]:
    """None for each model that needs a fit of its own."""
    found: dict[int | None, float] = {}
    if len(family) > 1:
        # After a failure each is fitted alone, which shows whose failure it was.
        with suppress(Exception), np.errstate(invalid="ignore"):
            by_size = {_size(model) or 0: model for model in family if fold.can_share(model)}
            if sizes := sorted(by_size):
                found = dict(zip(sizes, fold.score_sizes(by_size[sizes[-1]], sizes), strict=True))
    return [found.get(_size(model)) for model in family]
