"""The table of searchers: the ways in which `tune` proposes candidates."""

from collections.abc import Callable
from typing import Any

from scipy.stats import loguniform, randint, uniform
from sklearn.model_selection import ParameterGrid, ParameterSampler

from foldwise.config.tune import Range, Tune
from foldwise.fit.tuning.adaptive import adaptive_search
from foldwise.fit.tuning.search import Candidate, MakeCandidate, Search


def _grid(tune: Tune, candidate: MakeCandidate, search: Search) -> Candidate:
    return search.best_of([candidate(values) for values in ParameterGrid(tune.space)])


def _random(tune: Tune, candidate: MakeCandidate, search: Search) -> Candidate:
    return search.best_of(
        [candidate(values) for values in _random_draws(tune, search.context.seed)]
    )


SEARCHERS: dict[str, Callable[[Tune, MakeCandidate, Search], Candidate]] = {
    "grid": _grid,
    "random": _random,
    "search": adaptive_search,
}


def _random_draws(tune: Tune, seed: int) -> list[dict[str, Any]]:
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
