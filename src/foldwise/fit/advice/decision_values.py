"""A warning where `cross_validate` scores decision values and foldwise the stored probabilities."""

from collections.abc import Iterable
from typing import Any

from foldwise.config.model import ModelConfig
from foldwise.domain import Check
from foldwise.fit.estimators import new_learner
from foldwise.fit.problem import Problem

# For two classes, the probabilities of these rise with their decision values.
_RANKING_ALIKE = (
    *("LogisticRegression", "LogisticRegressionCV", "AdaBoostClassifier"),
    *("LinearDiscriminantAnalysis", "QuadraticDiscriminantAnalysis"),
    *("GradientBoostingClassifier", "HistGradientBoostingClassifier", "LGBMClassifier"),
)


def ranking_checks(
    name: str, model: ModelConfig, problem: Problem, metrics: Iterable[str]
) -> list[Check]:
    """Warn if one of `metrics`, which the user named, ranks the rows by their scores."""
    if problem.given is None or not model.pickle or model.calibrate:
        return []
    known = problem.metrics or {}
    ranking = [metric for metric in metrics if metric in known and known[metric].needs == "scores"]
    learner = new_learner(model, problem.rows.task, 0)
    has_both = hasattr(learner, "predict_proba") and hasattr(learner, "decision_function")
    is_alike = problem.rows.n_classes == 2 and type(_core(learner)).__name__ in _RANKING_ALIKE
    if not (ranking and has_both) or is_alike:
        return []
    message = (
        f"{name} has both probabilities and decision values, and they may rank the rows "
        f"differently. For {', '.join(ranking)}, foldwise uses the probabilities and "
        "cross_validate prefers the decision values, so the scores may differ. To score the "
        "decision values, give a model without `predict_proba`, such as SVC() in place of "
        f"SVC(probability=True). (models.{name})"
    )
    return [Check("decision_values", None, message)]


def _core(estimator: Any) -> Any:
    """The estimator whose scores a pipeline or a search passes on."""
    if isinstance(steps := getattr(estimator, "steps", None), list):
        return _core(steps[-1][1])
    return (
        _core(estimator.estimator)
        if hasattr(estimator, "refit") and hasattr(estimator, "estimator")
        else estimator
    )
