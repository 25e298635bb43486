"""Warnings about a model's searches."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from math import log
from typing import Any

from foldwise.config.model import ModelConfig
from foldwise.config.tune import Range
from foldwise.domain import Check
from foldwise.fit.tuning.spaces import InputShape, default_space
from foldwise.score.names import usual_name
from foldwise.tasks import TASKS, Task

# Metrics that order candidates as the key does, on the same rows.
_ALIKE = {"accuracy": ("error",), "rmse": ("mse", "r2", "rse", "rrse", "rrse_train")}
_EDGE_WIDTH = 0.1  # of a range, on its own scale
_MOSTLY, _FEWEST_SPLITS = 0.75, 4
# Where no wider range exists, beside 0 and a count of 1.
_LOWEST = {"num_leaves": 2, "max_leaf_nodes": 2, "min_samples_split": 2, "p": 1}
_SHARES = ("max_features", "max_samples", "subsample", "colsample_bytree", "l1_ratio", "rsm")


def tuning_checks(name: str, model: ModelConfig, task: Task, primary: str) -> list[Check]:
    """What the config alone shows."""
    checks, usual = [], TASKS[task].tuning_metric
    if usual_name(primary) not in (usual, *_ALIKE.get(usual, ())):
        for key in dict.fromkeys(_unset_metrics(model)):
            message = (
                f"{name} is tuned for {usual}, but the primary metric is {primary}. Set "
                f"`{key}: {primary}`, or `{key}: {usual}` if you mean it. (models.{name})"
            )
            checks.append(Check("tuning_metric", None, message))
    if model.tune and model.tune.is_default and not default_space(model, InputShape(task)):
        message = (
            f"{name} is not tuned: for {task}, {model.learner} has no parameter left that "
            f"`tune: default` searches. (models.{name}.tune)"
        )
        checks.append(Check("nothing_to_tune", None, message))
    return checks


def edge_checks(name: str, model: ModelConfig, choices: Sequence[Sequence[Any]]) -> list[Check]:
    """`choices` has rows of repeat, fold, kind, name and value."""
    if model.candidates:
        picked = {(row[0], row[1]): row[4] for row in choices if row[2] == "model"}
        return [
            check
            for other, candidate in model.candidates.items()
            for check in edge_checks(
                f"{name} ({other})",
                candidate,
                [row for row in choices if picked.get((row[0], row[1])) == other],
            )
        ]
    n_splits = len({(row[0], row[1]) for row in choices})
    if not model.tune or n_splits < _FEWEST_SPLITS:
        return []
    space, sides = model.tune.space, Counter[tuple[str, str]]()
    for _, _, kind, key, value in dict.fromkeys(map(tuple, choices)):
        if kind == "edge":
            sides[key, value] += 1
        elif kind == "parameter" and key in space and _ends(space[key]):
            sides[key, edge_of(key, json.loads(value), space[key]) or ""] += 1
    remedy = "Give a wider range under `tune.search`" if model.tune.is_default else "Widen it"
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


def edge_of(key: str, value: Any, values: list[Any] | Range) -> str | None:
    """The end, low or high, at which the value lies, unless the parameter can go no further."""
    if not (ends := _ends(values)):
        return None
    (low, high), name = ends, key.rpartition(".")[2]
    if isinstance(values, list):
        is_count, position, width = type(low) is int, (value - low) / (high - low), 0.0
    else:
        scale = log if values.log else float
        position = (scale(value) - scale(low)) / (scale(high) - scale(low))
        is_count, width = values.integer, _EDGE_WIDTH
    floor = _LOWEST.get(name, 1 if is_count and name not in ("C", "alpha", "gamma") else 0)
    if position <= width and low > floor:
        return "low"
    return "high" if position >= 1 - width and not (name in _SHARES and high == 1) else None


def _ends(values: list[Any] | Range) -> tuple[float, float] | None:
    """Of two listed values both are ends, and a list with a null or a word has no order."""
    if isinstance(values, Range):
        return values.low, values.high
    are_numbers = all(type(value) in (int, float) and abs(value) < 1e300 for value in values)
    return (min(values), max(values)) if are_numbers and len(set(values)) > 2 else None


def _unset_metrics(model: ModelConfig) -> Iterator[str]:
    """The config keys of the searches that fall back on the task's usual metric."""
    if model.tune and model.tune.metric is None and not model.tune.follows_primary:
        yield "tune.metric"
    if model.candidates and model.params.get("metric") is None:
        yield "params.metric"
    if any(name == "wrapper" and not params.get("metric") for name, params in model.named_steps):
        yield "steps.wrapper.metric"
    for other, candidate in model.candidates.items():
        yield from (f"params.models.{other}.{key}" for key in _unset_metrics(candidate))
