"""Finding what stands in the way of `decide: cost`, before any fit."""

from collections.abc import Iterator

from foldwise.config.model import ModelConfig
from foldwise.domain import Check
from foldwise.fit.catalog import metrics_used
from foldwise.fit.estimators import new_learner, score_kind_of
from foldwise.fit.parameters import tuned_values
from foldwise.fit.problem import Problem
from foldwise.fit.suitability import suited_variants

_CLASS_WEIGHTS = ("class_weight", "scale_pos_weight", "auto_class_weights", "is_unbalance")


def missing_probabilities(model: ModelConfig, problem: Problem) -> str | None:
    """Why the model has no probabilities to decide by, with the remedy. None if it has them."""
    for each in suited_variants(model, problem.rows, problem.metrics).values():
        tried = [{name: value} for step, name, value in tuned_values(each) if not step]
        for params in [{}, *tried]:
            candidate = each.model_copy(update={"params": each.params | params})
            kind = score_kind_of(new_learner(candidate, problem.rows.task, 0))
            if kind is None:
                return f"{each.learner} only predicts labels. Use another learner"
            if kind == "score" and not each.calibrate:
                return f"{each.learner} has no probabilities. Add `calibrate: sigmoid`"
    return None


def deciding_checks(name: str, model: ModelConfig, problem: Problem) -> Iterator[Check]:
    """Warnings for a model that decides by cost, about settings that work against that."""
    known = problem.metrics or {}
    if model.tune or model.candidates:
        key = "tune.metric" if model.tune else "params.metric"
        metric = metrics_used(model, problem.primary).get(key, "accuracy")
        if metric in known and known[metric].needs == "labels":
            yield Check(
                "decide_tuning",
                None,
                f"{name} decides by cost, but its search compares candidates by the {metric} of "
                "their default decisions. Deciding by cost needs good probabilities, so set "
                f"`{key}` to log_loss. (models.{name})",
            )
    for each in suited_variants(model, problem.rows, problem.metrics).values():
        weighting = [key for key in _CLASS_WEIGHTS if each.params.get(key)]
        if weighting and not each.calibrate:
            yield Check(
                "decide_weights",
                None,
                f"{name} decides by cost, and `{weighting[0]}` shifts its probabilities too, so "
                f"the costs may count twice. Remove `{weighting[0]}`, or add `calibrate: sigmoid`. "
                f"(models.{name})",
            )
            return
