"""Scoring candidates on one inner fold, with no work done twice."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from foldwise.fit.estimators import new_learner
from foldwise.fit.fitted import FittedModel, predict_transformed
from foldwise.fit.inner import InnerScorer
from foldwise.fit.part import Model
from foldwise.fit.pipeline.learner import fit_learner
from foldwise.fit.training import FitContext, LearnerInput, TrainingSet
from foldwise.fit.tuning.sharing import SHARING


def input_key(model: Model) -> str:
    """A key that is equal for models that give their learners the same input."""
    return repr([value for name, value in model.config if name != "params"])


class InnerFold:
    """Keeps the output of the steps and the encoding for as long as candidates agree on them."""

    def __init__(
        self, training: TrainingSet, held_out: TrainingSet, context: FitContext, scorer: InnerScorer
    ) -> None:
        self.training, self.held_out, self.context, self.scorer = (
            training,
            held_out,
            context,
            scorer,
        )
        self._kept: tuple[str, LearnerInput, Any] | None = None

    def inputs(self, model: Model) -> tuple[LearnerInput, Any]:
        """The learner's training input, and its input for the held-out rows."""
        key = input_key(model)
        if self._kept is None or self._kept[0] != key:
            self.release()
            prepared = model.prepare(self.context, self.training)
            self._kept = key, prepared, prepared.fitted.transform(self.held_out.inputs)
        return self._kept[1:]

    def release(self) -> None:
        self._kept = None

    def score(self, model: Model) -> float:
        if not model.shares_input:
            return self.scorer(model.fit(self.context, self.training), self.held_out)
        prepared, X = self.inputs(model)
        if model.config.learner == "linear":  # least squares overwrites its input
            prepared = replace(prepared, X=prepared.X.copy())
        return self._score_fitted(model.fit_prepared(self.context, prepared), X)

    def can_share(self, model: Model) -> bool:
        learner = new_learner(model.config, self.training.rows.task, self.context.seed)
        return SHARING[model.config.learner].holds(learner, self.inputs(model)[0].X)

    def score_sizes(self, largest: Model, sizes: Sequence[int]) -> list[float]:
        """The scores of models that are `largest` but for their sizes, which rise."""
        prepared, X = self.inputs(largest)
        fitted = largest.fit_prepared(self.context, prepared)
        if fitted.learner is None:  # the fold has one class
            return [self._score_fitted(fitted, X)] * len(sizes)
        truncated = SHARING[largest.config.learner].truncated(fitted.learner, X, sizes)
        return [self._score_fitted(replace(fitted, learner=each), X) for each in truncated]

    def score_stopped(self, booster: Model) -> tuple[float, int | None, dict[str, Any]]:
        """The score of a booster that stops early on the held-out rows, and its rounds.

        Last come the parameters that its library chose, which a fit of that length needs too.
        """
        prepared, X = self.inputs(booster)
        fitted = fit_learner(
            booster.config, self.context, prepared, validation=(X, self.held_out.rows)
        )
        score, learner = self._score_fitted(fitted, X), fitted.learner
        if learner is None:  # the fold has one class
            return score, None, {}
        chosen = {k: v for k, v in learner.options_.items() if k not in learner.options}
        return score, learner.n_rounds_, chosen

    def _score_fitted(self, fitted: FittedModel, X: Any) -> float:
        rows = self.held_out.rows
        return self.scorer.score(rows, predict_transformed(fitted, X, rows.n_classes))
