"""Scoring candidates on the inner folds, and naming the winner."""

import json
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from foldwise.domain import Floats
from foldwise.errors import InputError
from foldwise.fit.cache import SearchCache
from foldwise.fit.fitted import Choice
from foldwise.fit.inner import InnerScorer, Splits
from foldwise.fit.part import Model
from foldwise.fit.training import FitContext, TrainingSet
from foldwise.fit.tuning.fold import InnerFold, input_key
from foldwise.fit.tuning.sharing import SHARING
from foldwise.steps.wrapper import standing

FAILED = -np.inf


class Candidate(NamedTuple):
    model: Model
    choices: list[Choice]  # what is recorded if it wins

    @classmethod
    def from_values(cls, model: Model, values: dict[str, Any]) -> "Candidate":
        return cls(model, [("parameter", key, _as_text(value)) for key, value in values.items()])


MakeCandidate = Callable[[dict[str, Any]], Candidate]  # from values of the search space


class Search:
    """One search's inner folds, metric and first failure."""

    def __init__(
        self, context: FitContext, data: TrainingSet, splits: Splits, scorer: InnerScorer
    ) -> None:
        self.context = replace(context, cache=SearchCache(context.cache))
        self.rows, self.scorer = data.rows, scorer
        self.folds = [
            InnerFold(data.take(train), data.take(test), self.context, scorer)
            for train, test in splits
        ]
        self._failure: tuple[Candidate, Exception] | None = None

    def score_candidate(self, candidate: Candidate, fold: InnerFold) -> float:
        """The candidate's score on one fold. Higher is better, and NaN is undefined."""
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
        """The candidate with the best scores. The first wins a tie."""
        standings = [standing(by_fold) for by_fold in scores]
        if not any(defined for defined, _ in standings):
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
        return candidates[standings.index(max(standings))]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def _size(model: Model) -> int | None:
    """The number of trees, rounds or neighbours, if a larger fit could answer for it."""
    if model.config.learner not in SHARING or not model.shares_input:
        return None
    size = model.config.params.get(SHARING[model.config.learner].parameter)
    return size if type(size) is int and size > 0 else None


def _families(models: Sequence[Model]) -> list[list[int]]:
    """Positions of models that differ only in size. Families with the same input are adjacent."""
    by_input: dict[str, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    for k, model in enumerate(models):
        family: object = k
        if _size(model):
            family = repr(model.config.params | {SHARING[model.config.learner].parameter: None})
        by_input[input_key(model)][family].append(k)
    return [family for families in by_input.values() for family in families.values()]


def _shared_scores(family: Sequence[Model], fold: InnerFold) -> list[float | None]:
    """Score a family by one fit of its largest model. None for each that needs its own fit."""
    scores: dict[int | None, float] = {}
    if len(family) > 1:
        # After a failure each is fitted alone, which shows whose failure it was.
        with suppress(Exception), np.errstate(invalid="ignore"):
            by_size = {_size(model) or 0: model for model in family if fold.can_share(model)}
            if sizes := sorted(by_size):
                scores = dict(zip(sizes, fold.score_sizes(by_size[sizes[-1]], sizes), strict=True))
    return [scores.get(_size(model)) for model in family]
