"""Finding what stands in the way of `decide: cost`, before any fit."""

from collections.abc import Iterator

from foldwise.config.model import ModelConfig
from foldwise.domain import Check
from foldwise.fit.parts import compile_model
from foldwise.fit.parts.searched import Searched
from foldwise.fit.problem import Problem

_CLASS_WEIGHTS = ("class_weight", "scale_pos_weight", "auto_class_weights", "is_unbalance")


def missing_probabilities(model: ModelConfig, problem: Problem) -> str | None:
    """Why the model has no probabilities to decide by, with the remedy. None if it has them."""
    for each in compile_model(model).suited(problem.rows, problem).values():
        kinds = each.score_kinds(problem.rows, problem)
        if None in kinds:
            return f"{each.config.learner} only predicts labels. Use another learner"
        if "score" in kinds:
            return f"{each.config.learner} has no probabilities. Add `calibrate: sigmoid`"
    return None


def deciding_checks(name: str, model: ModelConfig, problem: Problem) -> Iterator[Check]:
    """Warnings for a model that decides by cost, about settings that work against that."""
    known, compiled = problem.metrics or {}, compile_model(model)
    if isinstance(compiled, Searched):
        key = compiled.objective.key
        metric = compiled.objective.name(problem.rows.task, problem.primary)
        if metric in known and known[metric].needs == "labels":
            yield Check(
                "decide_tuning",
                None,
                f"{name} decides by cost, but its search compares candidates by the {metric} of "
                "their default decisions. Deciding by cost needs good probabilities, so set "
                f"`{key}` to log_loss. (models.{name})",
            )
    for each in compiled.suited(problem.rows, problem).values():
        weighting = [key for key in _CLASS_WEIGHTS if each.config.params.get(key)]
        if weighting and not each.config.calibrate:
            yield Check(
                "decide_weights",
                None,
                f"{name} decides by cost, and `{weighting[0]}` shifts its probabilities too, so "
                f"the costs may count twice. Remove `{weighting[0]}`, or add `calibrate: sigmoid`. "
                f"(models.{name})",
            )
            return
