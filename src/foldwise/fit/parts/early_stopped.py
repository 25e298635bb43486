"""A booster that stops early."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from foldwise.fit.part import Wrapper
from foldwise.tasks import Task

if TYPE_CHECKING:
    from foldwise.domain import Rows
    from foldwise.fit.fitted import FittedModel
    from foldwise.fit.inner import Splits
    from foldwise.fit.training import FitContext, LearnerInput, TrainingSet


class EarlyStopped(Wrapper):
    """A first fit finds the number of rounds on a holdout. The second has all the rows."""

    setting = "early_stopping_rounds"
    folds = 5
    uses_positive_class = True  # the metric that stops it may do so

    def splits(self, context: FitContext, rows: Rows) -> Splits:
        return super().splits(context, rows)[-1:]  # by time, the latest

    @property
    def shares_input(self) -> bool:
        """Steps copy rows, drop hard ones and learn from the target, so the holdout comes first."""
        return not self.config.steps

    def _fit(self, context: FitContext, data: TrainingSet) -> FittedModel:
        from foldwise.fit.estimators import new_learner
        from foldwise.fit.pipeline.learner import fit_learner

        if self.shares_input or data.has_one_class:
            return self.fit_prepared(context, self.prepare(context, data))
        training, held_out = map(data.take, self.splits(context, data.rows)[0])
        prepared = self.prepare(context, training)
        validation = prepared.fitted.transform(held_out.inputs), held_out.rows
        first = fit_learner(self.config, context, prepared, validation=validation).learner
        booster = new_learner(self.config, data.rows.task, context.seed)
        if first is None:  # its rows have one class
            rounds = booster.n_estimators or booster.default_rounds
        else:
            rounds = first.n_rounds_
            booster.set_params(**first.options_)  # such as the learning rate that CatBoost chose
        booster.set_params(n_estimators=rounds, early_stopping_rounds=None)
        fitted = fit_learner(self.config, context, self.prepare(context, data), booster)
        fitted.choices.append(("parameter", "n_estimators", str(rounds)))
        return fitted

    def fit_prepared(self, context: FitContext, prepared: LearnerInput) -> FittedModel:
        """Without steps, the booster makes both fits on the one matrix."""
        from foldwise.fit.pipeline.learner import fit_learner
        from foldwise.fit.training import has_one_class

        holdout = None if has_one_class(prepared.rows) else self.splits(context, prepared.rows)[0]
        return fit_learner(self.config, context, prepared, holdout=holdout)

    def cost(self) -> float:
        return self.inner.cost()  # two fits, but shorter ones

    def describe(self, tasks: Collection[Task]) -> Iterator[str]:
        yield from super().describe(tasks)
        yield "with the number of rounds found on an inner holdout, then refitted"
