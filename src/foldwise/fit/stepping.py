"""Taking the training rows through a model's steps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.config.model import ModelConfig
from foldwise.domain import Feature, Floats, Ints
from foldwise.fit.cache import key_of
from foldwise.fit.catalog import INNER_FOLDS, STEPS, learner_entry, step_entry
from foldwise.fit.estimators import imputes, new_step, seed_globals
from foldwise.fit.fitted import KeptColumns, dense
from foldwise.fit.inputs import Inputs
from foldwise.fit.step_state import StepState
from foldwise.fit.training import Fit, FitContext, TrainingSet

_WORTH_SHARING = 2  # the cost from which a step goes through the cache


def apply_steps(model: ModelConfig, context: FitContext, state: StepState, fit: Fit) -> None:
    entries = [*(step_entry(name) for name, _ in model.named_steps), learner_entry(model)]
    for position, (name, params) in enumerate(model.named_steps):
        stage, role = _Stage(name, params, context, state), entries[position].role
        if role == "scale":
            state.scaler = stage.new()
        elif role == "edit":
            stage.edit()
        elif name == "wrapper":
            stage.keep(stage.wrapper_choice(model, fit))
        elif role == "select":
            stage.keep(stage.choice())
        else:
            stage.transform(any(entry.takes == "scaled" for entry in entries[position:]))


@dataclass
class _Stage:
    name: str
    params: dict[str, Any]
    context: FitContext
    state: StepState

    def new(self) -> Any:
        return new_step(self.name, self.params, self.state.basis.rows.task, self.context.seed)

    def edit(self) -> None:
        state = self.state
        X, y = self._aside().numbers(standardize=True), state.data.rows.y
        kept = self._once(X, lambda: self.new().fit(X, y).sample_indices_)
        state.kept = kept if state.kept is None else state.kept[kept]

    def choice(self) -> Ints:
        view, step = self._aside(), self.new()
        view.scale()
        X, step.features = view.data.inputs.matrix(), view.features
        return self._once(X, lambda: step.fit(X, view.data.rows.y).get_support(indices=True))

    def wrapper_choice(self, model: ModelConfig, fit: Fit) -> Ints:
        """The learner judges the columns without the model's other steps, but for scaling."""
        from foldwise.fit.inner import InnerScorer, inner_splits
        from foldwise.steps.wrapper import Standing, forward_selection, standing

        data, context = self.state.data, replace(self.context, cache=None)
        scalers = [{name: p} for name, p in model.named_steps if step_entry(name).role == "scale"]
        judge = model.model_copy(update={"steps": scalers, "threshold": None, "calibrate": None})
        splits = inner_splits(context, self.params.get("folds", INNER_FOLDS), data.rows)
        scorer = InnerScorer.of(self.params.get("metric"), context, data.rows)

        def standing_of(columns: list[int]) -> Standing:
            part = replace(data, inputs=data.inputs.only(np.array(columns)))
            scores = [scorer(fit(judge, context, part.take(a)), part.take(b)) for a, b in splits]
            return standing(np.array(scores))

        def choose() -> Ints:
            n_columns = len(data.inputs.features)
            return np.sort(forward_selection(n_columns, standing_of, self.params.get("k"))[0])

        return self._once(data.inputs.matrix(), choose, judge)

    def keep(self, columns: Ints) -> None:
        kept = self.state.basis.inputs.only(columns)
        self.state.choices += [("attribute", self.name, feature.name) for feature in kept.features]
        self.state.advance(KeptColumns(columns), kept.X, kept.features)

    def transform(self, standardize: bool) -> None:
        state, step = self.state, self.new()
        X, rows = state.numbers(standardize, keep_missing=imputes(step)), state.data.rows
        names, y = [feature.name for feature in state.features], rows.y.copy()
        if not state.is_encoded:
            names = list(state.transforms[-1].get_feature_names_out())
        if hasattr(step, "fit_resample"):
            (made, y), step = self._once(X, lambda: step.fit_resample(X, y)), None
            rows = replace(rows, y=np.asarray(y), roles={})  # new rows have no group or time
        else:
            step, made = self._once(X, lambda: (step, _fit_transform(step, X, y)))
        if self.name not in STEPS:
            seed_globals(self.context.seed)  # the same state, whether it was fitted or found
        made = np.asarray(dense(made), dtype=np.float64)
        if made.ndim != 2 or len(made) != len(y) or not made.size:
            raise ValueError(
                f"The step {self.name} returned the shape {made.shape} for {len(y)} rows. "
                "Return one row per row, with at least one column."
            )
        if step is not None:
            state.transforms.append(step)
            names = self._output_names(step, names, made.shape[1])
        state.basis = TrainingSet(Inputs(made, tuple(map(Feature, names))), rows)
        state.kept, state.is_encoded = None, True

    def _output_names(self, step: Any, inputs: list[str], width: int) -> list[str]:
        try:
            names = [str(name) for name in step.get_feature_names_out(inputs)]
        except (AttributeError, TypeError, ValueError):
            names = []
        stem = self.name.rpartition(".")[2].lower()
        return names if len(names) == width else [f"{stem}{column}" for column in range(width)]

    def _aside(self) -> StepState:
        """A copy on which to scale and encode, leaving the user's columns as they are."""
        return replace(self.state, transforms=[])

    def _once(self, X: Floats, compute: Callable[[], Any], also: object = None) -> Any:
        context, rows = self.context, self.state.data.rows
        if self.name not in STEPS:
            seed_globals(context.seed)
        if context.cache is None or step_entry(self.name).cost < _WORTH_SHARING:
            return compute()
        identity = (self.name, sorted(self.params.items()), replace(context, cache=None), also)
        facts = (identity, self.state.features, rows.classes, rows.positive, list(rows.roles))
        return context.cache.get(key_of(facts, X, rows.y, *rows.roles.values()), compute)


def _fit_transform(step: Any, X: Floats, y: Any) -> Any:
    if hasattr(step, "fit_transform"):
        return step.fit_transform(X, y)
    step.fit(X, y)
    return step.transform(X)
