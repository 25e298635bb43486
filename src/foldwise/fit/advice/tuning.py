"""Warnings about a model's searches."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from foldwise.config.model import ModelConfig
from foldwise.domain import Check
from foldwise.fit.parts import compile_model
from foldwise.fit.spaces import InputShape, default_space, edge_of, ends_of
from foldwise.score.names import usual_name
from foldwise.tasks import TASKS, Task

# Metrics that order candidates as the key does, on the same rows.
_ALIKE = {"accuracy": ("error",), "rmse": ("mse", "r2", "rse", "rrse", "rrse_train")}
_MOSTLY, _FEWEST_SPLITS = 0.75, 4


def tuning_checks(name: str, config: ModelConfig, task: Task, primary: str) -> list[Check]:
    """The warnings that the config alone shows."""
    checks, usual = [], TASKS[task].tuning_metric
    if usual_name(primary) not in (usual, *_ALIKE.get(usual, ())):
        objectives = compile_model(config).objectives()
        unset = [each.key for each in objectives if not (each.metric or each.follows_primary)]
        for key in dict.fromkeys(unset):
            message = (
                f"{name} is tuned for {usual}, but the primary metric is {primary}. Set "
                f"`{key}: {primary}`, or `{key}: {usual}` if you mean it. (models.{name})"
            )
            checks.append(Check("tuning_metric", None, message))
    if config.tune and config.tune.is_default and not default_space(config, InputShape(task)):
        message = (
            f"{name} is not tuned: for {task}, {config.learner} has no parameter left that "
            f"`tune: default` searches. (models.{name}.tune)"
        )
        checks.append(Check("nothing_to_tune", None, message))
    return checks


def edge_checks(name: str, config: ModelConfig, choices: Sequence[Sequence[Any]]) -> list[Check]:
    """Warn of values chosen at the end of a range. A choice has repeat, fold, kind, name, value."""
    picked = {(row[0], row[1]): row[4] for row in choices if row[2] == "model"}
    checks = []
    for candidate, model in compile_model(config).alternatives().items():
        own = [row for row in choices if picked.get((row[0], row[1]), "") == candidate]
        checks += _edge_checks(f"{name} ({candidate})" if candidate else name, model.config, own)
    return checks


def _edge_checks(name: str, config: ModelConfig, choices: Sequence[Sequence[Any]]) -> list[Check]:
    n_splits = len({(row[0], row[1]) for row in choices})
    if not config.tune or n_splits < _FEWEST_SPLITS:
        return []
    space, sides = config.tune.space, Counter[tuple[str, str]]()
    for _, _, kind, key, value in dict.fromkeys(map(tuple, choices)):
        if kind == "edge":
            sides[key, value] += 1
        elif kind == "parameter" and key in space and ends_of(space[key]):
            sides[key, edge_of(key, json.loads(value), space[key]) or ""] += 1
    remedy = "Give a wider range under `tune.search`" if config.tune.is_default else "Widen it"
    return [
        Check(
            "tuning_edge",
            None,
            f"{name} chose `{key}` at the {side} end of its range in {count:,} of {n_splits:,} "
            f"splits, so a better value may lie beyond it. {remedy}.",
        )
        for (key, side), count in sides.items()
        if side and count >= _MOSTLY * n_splits
    ]
