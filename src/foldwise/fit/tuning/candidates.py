"""The configs that a search picks among."""

import json
from typing import Any, NamedTuple

from scipy.stats import loguniform, randint, uniform
from sklearn.model_selection import ParameterGrid, ParameterSampler

from foldwise.config.model import ModelConfig
from foldwise.config.tune import Range, Tune
from foldwise.domain import Rows
from foldwise.fit.fitted import Choice
from foldwise.fit.suitability import reasons_against, variants
from foldwise.fit.training import FitContext


class Candidate(NamedTuple):
    model: ModelConfig
    choices: list[Choice]  # what is recorded if it wins


def with_values(model: ModelConfig, values: dict[str, Any]) -> Candidate:
    def of(owner: str) -> dict[str, Any]:
        parts = ((key.rpartition("."), value) for key, value in values.items())
        return {name: value for (step, _, name), value in parts if step == owner}

    steps = [{name: params | of(name)} for name, params in model.named_steps]
    update = {"params": model.params | of(""), "steps": steps, "tune": None}
    choices = [("parameter", key, _as_text(value)) for key, value in values.items()]
    return Candidate(model.model_copy(update=update), choices)


def suited_models(select: ModelConfig, context: FitContext, rows: Rows) -> list[Candidate]:
    return [
        Candidate(variant, [("model", "select", name)])
        for name, variant in variants(select).items()
        if not any(reasons_against(variant, rows, context.metrics, context.primary))
    ]


def random_draws(tune: Tune, seed: int) -> list[dict[str, Any]]:
    space = {key: _distribution(values) for key, values in tune.space.items()}
    is_finite = all(isinstance(values, list) for values in space.values())
    if is_finite and len(ParameterGrid(space)) <= tune.trials:
        return list(ParameterGrid(space))
    draws = [
        {key: _as_drawn(value, tune.space[key]) for key, value in drawn.items()}
        for drawn in ParameterSampler(space, tune.trials, random_state=seed)
    ]
    return list({repr(draw): draw for draw in draws}.values())


def _distribution(values: list[Any] | Range) -> Any:
    if isinstance(values, list):
        return values
    if values.log:
        return loguniform(values.low, values.high + values.integer)
    if values.integer:
        return randint(int(values.low), int(values.high) + 1)
    return uniform(values.low, values.high - values.low)


def _as_drawn(value: Any, values: list[Any] | Range) -> Any:
    if isinstance(values, list):
        return value
    return int(min(value, values.high)) if values.integer else float(value)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
