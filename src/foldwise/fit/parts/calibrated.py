"""A model with calibrated probabilities."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from foldwise.config.model import ModelConfig
from foldwise.fit.part import Model, Wrapper
from foldwise.tasks import Task, refusal

if TYPE_CHECKING:
    from foldwise.domain import Rows
    from foldwise.fit.fitted import FittedModel, ScoreKind
    from foldwise.fit.inner import OutOfFold
    from foldwise.fit.part import Scoring
    from foldwise.fit.training import FitContext, TrainingSet


class Calibrated(Wrapper):
    """Maps the inner model's scores to probabilities, as learned from its out-of-fold scores."""

    setting = "calibrate"
    imports = ("foldwise.fit.postprocessing.calibration",)

    def __init__(self, config: ModelConfig, inner: Model) -> None:
        super().__init__(config, inner)
        self.method = str(config.calibrate)
        self.folds = 0 if config.tuned_threshold else 5  # a tuned threshold's folds serve both

    def _fit(self, context: FitContext, data: TrainingSet) -> FittedModel:
        return self.fit_with_scores(context, data, self.folds)[0]

    def fit_with_scores(
        self, context: FitContext, data: TrainingSet, folds: int
    ) -> tuple[FittedModel, OutOfFold | None]:
        from foldwise.fit.inner import fit_with_scores
        from foldwise.fit.postprocessing.calibration import fit_calibrators

        fitted, held_out = fit_with_scores(self._fit_uncalibrated, context, data, folds)
        fitted.score_kind = "prob"
        if held_out and (classes := fitted.classes) is not None:
            # With two classes, one calibrator serves both.
            needed = classes[1:] if len(classes) == 2 else classes
            fitted.calibrators = fit_calibrators(self.method, held_out, needed)
        return fitted, held_out

    def _fit_uncalibrated(self, context: FitContext, data: TrainingSet) -> FittedModel:
        fitted = self.inner.fit(context, data)
        if hasattr(fitted.learner, "decision_function"):
            fitted.learner_kind = "score"  # a sigmoid fits these better than probabilities
        return fitted

    def score_kinds(self, rows: Rows, scoring: Scoring) -> set[ScoreKind | None]:
        return {"prob"}

    def task_errors(self, rows: Rows, scoring: Scoring) -> Iterator[str]:
        if reason := refusal(self.setting, rows.task):
            yield reason
        yield from super().task_errors(rows, scoring)
        if None in self.inner.score_kinds(rows, scoring):
            yield f"`calibrate` needs scores, and {self.config.learner} only predicts labels."

    def describe(self, tasks: Collection[Task]) -> Iterator[str]:
        yield from super().describe(tasks)
        yield f"with {self.method} calibration on inner folds"
