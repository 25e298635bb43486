"""The learner `select`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from foldwise.config.model import ModelConfig
from foldwise.fit.catalog import INNER_FOLDS
from foldwise.fit.objective import Objective
from foldwise.fit.part import Model, Part
from foldwise.fit.parts.searched import Searched
from foldwise.fit.parts.steps import search_parameter_errors
from foldwise.tasks import Task
from foldwise.wording import listed

if TYPE_CHECKING:
    from foldwise.domain import Rows
    from foldwise.fit.fitted import ScoreKind
    from foldwise.fit.part import Scoring
    from foldwise.fit.problem import Problem
    from foldwise.fit.tuning.search import Candidate, Search

_REPLACING = ("calibrate", "threshold")  # what `select` sets in place of a candidate's own
_SHARED = ("features", "input", "missing_indicators", "target_transform", "weighting")


class Selected(Searched):
    """Picks among named models. Its own steps and settings become those of each of them."""

    setting = "select"

    def __init__(self, config: ModelConfig, compile_model: Callable[[ModelConfig], Model]) -> None:
        written = config.candidates
        self.candidates = {n: compile_model(_merged(config, own)) for n, own in written.items()}
        super().__init__(config, *self.candidates.values())
        self.folds = config.params.get("folds", INNER_FOLDS)
        self.objective = Objective.from_params("params.metric", config.params)
        # A message names the key under which a setting was written, so these are kept unmerged.
        # The baseline, which suits any task, carries the settings that were given for all.
        self._written = {name: compile_model(own) for name, own in written.items()}
        placeholder: dict[str, Any] = {"learner": "baseline", "params": {}, "tune": None}
        self._shared = compile_model(config.model_copy(update=placeholder))

    def _pick(self, search: Search) -> Candidate:
        from foldwise.fit.tuning.search import Candidate

        suited = self.suited(search.rows, search.context)
        return search.best_of([Candidate(m, [("model", "select", n)]) for n, m in suited.items()])

    def _any_candidate(self, rows: Rows, scoring: Scoring) -> Model:
        return next(iter(self.suited(rows, scoring).values()))

    def alternatives(self) -> dict[str, Model]:
        return self.candidates

    def suited(self, rows: Rows, scoring: Scoring) -> dict[str, Model]:
        return {n: m for n, m in self.candidates.items() if not any(m.task_errors(rows, scoring))}

    def _fitted_inside(self, rows: Rows, scoring: Scoring) -> Collection[Part]:
        return self.suited(rows, scoring).values()

    def score_kinds(self, rows: Rows, scoring: Scoring) -> set[ScoreKind | None]:
        suited = self.suited(rows, scoring).values()
        return {kind for model in suited for kind in model.score_kinds(rows, scoring)}

    def objectives(self) -> Iterator[Objective]:
        yield self.objective
        yield from self._shared.objectives()
        for name, model in self._written.items():
            for objective in model.objectives():
                yield replace(objective, key=f"params.models.{name}.{objective.key}")

    def config_errors(self, specs: Any) -> Iterator[tuple[str, str]]:
        config, accepted = self.config, ("models", "folds", "metric")
        for error in search_parameter_errors(self.setting, config.params, accepted):
            yield error, "params"
        if config.tune:
            yield "`select` cannot be tuned. Tune the models that it picks among.", "tune"
        for name, model in self._written.items():
            for error, key in model.config_errors(specs):
                yield error, f"params.models.{name}.{key}"
            yield from _conflicts(config, name, model.config)
        yield from self._shared.config_errors(specs)
        yield from self.objective.config_errors(specs)

    def task_errors(self, rows: Rows, scoring: Scoring) -> Iterator[str]:
        yield from self._shared.task_errors(rows, scoring)
        yield from self.objective.task_errors(rows, scoring.metrics)
        if not self.suited(rows, scoring):
            reasons = (
                f"{n}: {next(m.task_errors(rows, scoring))}" for n, m in self.candidates.items()
            )
            yield f"No model to select from suits. {' '.join(reasons)}"

    def data_errors(self, problem: Problem) -> Iterator[str]:
        """A candidate for another task is left out, but one that has these errors is not."""
        for name, model in self.suited(problem.rows, problem).items():
            yield from (f"{name}: {error}" for error in model.data_errors(problem))

    def cost(self) -> float:
        # A run is planned before `folds` is known to be a number.
        return INNER_FOLDS * sum(part.cost() for part in self.parts)

    def describe(self, tasks: Collection[Task]) -> Iterator[str]:
        names = [
            name
            if model.config == ModelConfig(learner=name, resources=self.config.resources)
            else f"{name} ({'; '.join(model.describe(tasks))})"
            for name, model in self.candidates.items()
        ]
        objective = self.objective.title(tasks)
        yield f"the best of {listed(names)} by {objective} in {self.folds} inner folds"


def _merged(select: ModelConfig, candidate: ModelConfig) -> ModelConfig:
    """The candidate with the settings that were given for all."""
    return candidate.model_copy(
        update={
            **_given(select, _SHARED + _REPLACING),
            **_given(candidate, _SHARED),
            "steps": select.steps + candidate.steps,
            "drop": select.drop + candidate.drop,
            "resources": select.resources,
        }
    )


def _conflicts(select: ModelConfig, name: str, candidate: ModelConfig) -> Iterator[tuple[str, str]]:
    """The settings of a candidate that cannot hold within the `select`."""
    if candidate.predictions:
        yield f"{name} is a file of predictions, and cannot be fitted.", "params.models"
        return
    for key, shared in _given(select, _SHARED).items():
        own = _given(candidate, _SHARED).get(key, shared)
        if not (set(own) <= set(shared) if key == "features" else own == shared):
            conflict = f"{name} has `{key}: {own}`, and `select` gives all its models {shared}."
            yield f"{conflict} Set it in one place, or leave {name} out.", key
    if candidate.environment not in (None, select.environment):
        conflict = f"{name} has its own `environment`, and `select` fits all its models in one."
        yield f"{conflict} Give `select` the same, or leave {name} out.", "params.models"


def _given(config: ModelConfig, keys: tuple[str, ...]) -> dict[str, Any]:
    fields = ModelConfig.model_fields
    return {key: value for key in keys if (value := getattr(config, key)) != fields[key].default}
