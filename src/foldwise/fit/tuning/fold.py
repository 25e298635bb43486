"""Scoring candidates on one inner fold, with no work done twice."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from foldwise.config.model import ModelConfig
from foldwise.fit.estimators import is_builtin, new_learner
from foldwise.fit.fitted import FittedModel, predict_transformed
from foldwise.fit.inner import InnerScorer
from foldwise.fit.learning import LearnerInput, fit_prepared, prepare, stops_before_steps
from foldwise.fit.training import Fit, FitContext, TrainingSet
from foldwise.fit.tuning.sharing import SHARING


def is_plain(model: ModelConfig) -> bool:
    """Whether the model is one fit of a built-in learner, on input that no parameter shapes."""
    adjusts = model.tune or model.candidates or model.calibrate or model.threshold is not None
    splits_again = "wrapper" in dict(model.named_steps) or stops_before_steps(model)
    return is_builtin(model) and not adjusts and not splits_again


def input_key(model: ModelConfig) -> str:
    """Equal for plain models that give their learners the same input."""
    return repr([value for name, value in model if name != "params"])


class InnerFold:
    """Keeps the output of the steps and the encoding for as long as candidates agree on them."""

    def __init__(
        self,
        training: TrainingSet,
        held_out: TrainingSet,
        context: FitContext,
        scorer: InnerScorer,
        fit: Fit,
    ) -> None:
        self.training, self.held_out = training, held_out
        self.context, self.scorer, self.fit = context, scorer, fit
        self._kept: tuple[str, LearnerInput, Any] | None = None

    def inputs(self, model: ModelConfig) -> tuple[LearnerInput, Any]:
        """The learner's training input, and its input for the held-out rows."""
        key = input_key(model)
        if self._kept is None or self._kept[0] != key:
            self.release()
            prepared = prepare(model, self.context, self.training)
            self._kept = key, prepared, prepared.fitted.transform(self.held_out.inputs)
        return self._kept[1:]

    def release(self) -> None:
        self._kept = None

    def score(self, model: ModelConfig) -> float:
        if not is_plain(model):
            return self.scorer(self.fit(model, self.context, self.training), self.held_out)
        prepared, X = self.inputs(model)
        if model.learner == "linear":  # least squares overwrites its input
            prepared = replace(prepared, X=prepared.X.copy())
        return self._score_fitted(fit_prepared(model, self.context, prepared), X)

    def can_share(self, model: ModelConfig) -> bool:
        learner = new_learner(model, self.training.rows.task, self.context.seed)
        return SHARING[model.learner].holds(learner, self.inputs(model)[0].X)

    def score_sizes(self, largest: ModelConfig, sizes: Sequence[int]) -> list[float]:
        """The scores of models that are `largest` but for their sizes, which rise."""
        prepared, X = self.inputs(largest)
        fitted = fit_prepared(largest, self.context, prepared)
        if fitted.learner is None:  # the fold has one class
            return [self._score_fitted(fitted, X)] * len(sizes)
        stand_ins = SHARING[largest.learner].stand_ins(fitted.learner, X, sizes)
        return [self._score_fitted(replace(fitted, learner=each), X) for each in stand_ins]

    def score_stopped(self, booster: ModelConfig) -> tuple[float, int | None, dict[str, Any]]:
        """The score of a booster that stops early on the held-out rows, and its rounds.

        Last come the parameters that its library chose, which a fit of that length needs too.
        """
        prepared, X = self.inputs(booster)
        fitted = fit_prepared(booster, self.context, prepared, validation=(X, self.held_out.rows))
        score, learner = self._score_fitted(fitted, X), fitted.learner
        if learner is None:  # the fold has one class
            return score, None, {}
        chosen = {k: v for k, v in learner.options_.items() if k not in learner.options}
        return score, learner.n_rounds_, chosen

    def _score_fitted(self, fitted: FittedModel, X: Any) -> float:
        rows = self.held_out.rows
        return self.scorer.score(rows, predict_transformed(fitted, X, rows.n_classes))
