"""What all parts of a compiled model share. `parts.compile_model` puts them together.

Planning asks the parts for their costs, and must not import NumPy. So a part imports the
numerical code in the methods that fit or check.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from foldwise.config.model import ModelConfig
from foldwise.errors import InputError
from foldwise.fit.objective import Objective
from foldwise.tasks import Task

if TYPE_CHECKING:
    from foldwise.domain import Rows
    from foldwise.fit.fitted import FittedModel, ScoreKind
    from foldwise.fit.inner import OutOfFold, Splits
    from foldwise.fit.problem import Problem
    from foldwise.fit.training import FitContext, LearnerInput, TrainingSet

    Scoring = Problem | FitContext  # either knows the metrics, and which one is primary


class Part:
    """A model or a step. Each method's default is to ask the parts inside."""

    setting = ""  # what messages call it
    folds = 0  # into which it splits its training rows
    objective: Objective | None = None
    uses_positive_class = False  # whether another one would change the fit, objectives aside
    library: str | None = None  # an optional one that it needs
    imports: Sequence[str] = ()  # the modules that its methods load, for a server to preload

    def __init__(self, config: ModelConfig, *parts: Part) -> None:
        self.config, self.parts = config, parts

    def walk(self) -> Iterator[Part]:
        """This part and all those inside it."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def libraries(self) -> list[str]:
        return sorted({part.library for part in self.walk() if part.library})

    def modules(self) -> list[str]:
        return sorted({name for part in self.walk() for name in part.imports}) + self.libraries()

    def objectives(self) -> Iterator[Objective]:
        if self.objective:
            yield self.objective
        for part in self.parts:
            yield from part.objectives()

    def cost(self) -> float:
        """The rough time of one fit, in fits of `tree`."""
        return (1 + self.folds) * sum(part.cost() for part in self.parts)

    def describe(self, tasks: Collection[Task]) -> Iterator[str]:
        """Clauses for the methods text, from the innermost part outwards."""
        for part in self.parts:
            yield from part.describe(tasks)

    def config_errors(self, specs: Any) -> Iterator[tuple[str, str]]:
        """The errors that show without data, each with its key. `specs` is `Config.metrics`."""
        for part in self.parts:
            yield from part.config_errors(specs)
        if self.objective:
            yield from self.objective.config_errors(specs)

    def task_errors(self, rows: Rows, scoring: Scoring) -> Iterator[str]:
        """Why it does not suit the target. Take only the first: later checks assume it passed."""
        for part in self.parts:
            yield from part.task_errors(rows, scoring)
        if self.objective:
            yield from self.objective.task_errors(rows, scoring.metrics)

    def data_errors(self, problem: Problem) -> Iterator[str]:
        """Why it cannot be fitted on these columns and roles, although it suits the target."""
        for part in self.parts:
            yield from part.data_errors(problem)

    def splits(self, context: FitContext, rows: Rows) -> Splits:
        """Its inner splits, less the early ones that a gap leaves too short to be split again."""
        from foldwise.fit.inner import inner_splits
        from foldwise.split.gap import has_gap

        splits = inner_splits(context, self.folds, rows)
        parts = self._fitted_inside(rows, context) if has_gap(rows, context.resampling) else ()
        splitting = [part for part in parts if any(inner.folds for inner in part.walk())]
        while len(splits) > 1 and any(
            part.unsplittable(context, rows.take(splits[0][0])) for part in splitting
        ):
            del splits[0]
        return splits

    def unsplittable(self, context: FitContext, rows: Rows) -> list[str]:
        """The nested settings, down to one that cannot split its rows. Empty if all can."""
        try:
            splits = self.splits(context, rows) if self.folds else []
        except InputError:
            return [self.setting]
        training_sets = [rows.take(train) for train, _ in splits] or [rows]
        for part in self._fitted_inside(rows, context):
            for training in training_sets:
                if settings := part.unsplittable(context, training):
                    return [self.setting, *settings] if splits else settings
        return []

    def _fitted_inside(self, rows: Rows, scoring: Scoring) -> Collection[Part]:
        """The parts that it fits on its inner splits."""
        return self.parts


class Model(Part):
    """A part that is fitted on training rows, and then predicts."""

    def fit(self, context: FitContext, data: TrainingSet) -> FittedModel:
        """Fit on these rows alone, with all searches and inner splits."""
        # An object that gets X as it was given is fitted just as `cross_validate` fits it.
        keeps_all = any(
            part.config.weighting == "metrics"
            or (part.config.pickle and data.inputs.given is not None)
            for part in self.walk()
        )
        return self._fit(context, data if keeps_all else data.without_zero_weights())

    def _fit(self, context: FitContext, data: TrainingSet) -> FittedModel:
        raise NotImplementedError

    def fit_with_scores(
        self, context: FitContext, data: TrainingSet, folds: int
    ) -> tuple[FittedModel, OutOfFold | None]:
        """The fitted model, and its learner's out-of-fold scores unless it saw one class only."""
        from foldwise.fit.inner import fit_with_scores

        return fit_with_scores(self.fit, context, data, folds)

    def score_kinds(self, rows: Rows, scoring: Scoring) -> set[ScoreKind | None]:
        """The kinds of class scores that its fits may give. None stands for labels only."""
        raise NotImplementedError

    def alternatives(self) -> dict[str, Model]:
        """The named models that it picks among, or itself with no name."""
        return {"": self}

    def suited(self, rows: Rows, scoring: Scoring) -> dict[str, Model]:
        """Those of its alternatives that take part on this target."""
        return self.alternatives()

    @property
    def shares_input(self) -> bool:
        """Whether `fit` is `prepare` and then `fit_prepared`, and no parameter shapes the input."""
        return False

    def prepare(self, context: FitContext, data: TrainingSet) -> LearnerInput:
        """Apply the steps, and encode the rows for the learner."""
        raise NotImplementedError

    def fit_prepared(self, context: FitContext, prepared: LearnerInput) -> FittedModel:
        raise NotImplementedError


class Wrapper(Model):
    """A model that adds something to one other model."""

    def __init__(self, config: ModelConfig, inner: Model) -> None:
        super().__init__(config, inner)
        self.inner = inner

    def score_kinds(self, rows: Rows, scoring: Scoring) -> set[ScoreKind | None]:
        return self.inner.score_kinds(rows, scoring)

    def prepare(self, context: FitContext, data: TrainingSet) -> LearnerInput:
        return self.inner.prepare(context, data)
