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
from foldwise.fit.training import FitContext, StepState

_WORTH_SHARING = 2  # the cost from which a step goes through the cache


def apply_steps(model: ModelConfig, setting: FitContext, training: StepState) -> None:
    entries = [*(step_entry(name) for name, _ in model.named_steps), learner_entry(model)]
    for position, (name, params) in enumerate(model.named_steps):
        stage, role = _Stage(name, params, setting, training), entries[position].role
        if role == "scale":
            training.scaler = stage.new()
        elif role == "edit":
            stage.edit()
        elif name == "wrapper":
            stage.keep(stage.wrapper_choice(model))
        elif role == "select":
            stage.keep(stage.choice())
        else:
            stage.transform(any(entry.takes == "scaled" for entry in entries[position:]))


@dataclass
class _Stage:
    name: str
    params: dict[str, Any]
    setting: FitContext
    training: StepState

    def new(self) -> Any:
        return new_step(self.name, self.params, self.setting.task, self.setting.seed)

    def edit(self) -> None:
        X, y = self._aside().numbers(standardize=True), self.training.target
        kept = self._once(X, lambda: self.new().fit(X, y).sample_indices_)
        self.training.rows = self.training.rows[kept]

    def choice(self) -> Ints:
        view, step = self._aside(), self.new()
        view.scale()
        X, step.features = view.columns(), view.features
        return self._once(X, lambda: step.fit(X, view.target).get_support(indices=True))

    def wrapper_choice(self, model: ModelConfig) -> Ints:
        """The learner judges the columns without the model's other steps, but for scaling."""
        from foldwise.fit.inner import InnerScorer, inner_splits
        from foldwise.fit.recipe import Recipe
        from foldwise.steps.wrapper import WrapperSelection

        training, setting = self.training, replace(self.setting, cache=None)
        scalers = [{name: p} for name, p in model.named_steps if step_entry(name).role == "scale"]
        judge = model.model_copy(update={"steps": scalers, "threshold": None, "calibrate": None})
        X, y = training.columns(), training.target
        step = WrapperSelection(
            Recipe(judge, setting, training.features),
            training.features,
            k=self.params.get("k"),
            cv=inner_splits(setting, self.params.get("folds", INNER_FOLDS), y, training.row_keys),
            scoring=InnerScorer.of(self.params.get("metric"), setting),
            task=setting.task,
        )
        return self._once(X, lambda: step.fit(X, y).get_support(indices=True), judge)

    def keep(self, columns: Ints) -> None:
        training = self.training
        features = tuple(training.features[column] for column in columns)
        training.choices += [("attribute", self.name, feature.name) for feature in features]
        X = training.X[np.ix_(training.basis, columns)]
        training.advance(KeptColumns(columns), X, features)

    def transform(self, standardize: bool) -> None:
        training, step = self.training, self.new()
        X, y = training.numbers(standardize, keep_missing=imputes(step)), training.target
        names = [feature.name for feature in training.features]
        if not training.is_encoded:
            names = list(training.transforms[-1].get_feature_names_out())
        keys = training.row_keys
        if hasattr(step, "fit_resample"):
            (made, y), step, keys = self._once(X, lambda: step.fit_resample(X, y)), None, None
        else:
            step, made = self._once(X, lambda: (step, _fit_transform(step, X, y)))
        if self.name not in STEPS:
            seed_globals(self.setting.seed)  # the same state, whether it was fitted or found
        made = np.asarray(dense(made), dtype=np.float64)
        if made.ndim != 2 or len(made) != len(y) or not made.size:
            raise ValueError(
                f"The step {self.name} returned the shape {made.shape} for {len(y)} rows. "
                "Return one row per row, with at least one column."
            )
        if step is not None:
            training.transforms.append(step)
            names = self._output_names(step, names, made.shape[1])
        training.X, training.y, training.keys = made, np.asarray(y), keys
        training.rows = training.basis = np.arange(len(made))
        training.features, training.is_encoded = tuple(map(Feature, names)), True

    def _output_names(self, step: Any, inputs: list[str], width: int) -> list[str]:
        try:
            names = [str(name) for name in step.get_feature_names_out(inputs)]
        except (AttributeError, TypeError, ValueError):
            names = []
        stem = self.name.rpartition(".")[2].lower()
        return names if len(names) == width else [f"{stem}{column}" for column in range(width)]

    def _aside(self) -> StepState:
        """A copy on which to scale and encode, leaving the user's columns as they are."""
        return replace(self.training, transforms=[])

    def _once(self, X: Floats, compute: Callable[[], Any], also: object = None) -> Any:
        setting, training = self.setting, self.training
        if self.name not in STEPS:
            seed_globals(setting.seed)
        if setting.cache is None or step_entry(self.name).cost < _WORTH_SHARING:
            return compute()
        identity = (self.name, sorted(self.params.items()), replace(setting, cache=None), also)
        key = key_of((identity, training.features), X, training.target, training.row_keys)
        return setting.cache.get(key, compute)


def _fit_transform(step: Any, X: Floats, y: Any) -> Any:
    if hasattr(step, "fit_transform"):
        return step.fit_transform(X, y)
    step.fit(X, y)
    return step.transform(X)
