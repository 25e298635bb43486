"""Handing the rows' weights to learners and steps."""

import inspect
from typing import Any

import sklearn

from foldwise.config.model import ModelConfig
from foldwise.domain import Floats, Rows

_WRAPPED = ("estimator", "regressor")  # as in GridSearchCV and TransformedTargetRegressor


def weights_of(rows: Rows) -> Floats | None:
    """None where all are 1: a forest draws other rows when it is given any weights at all."""
    weights = rows.roles.get("weights")
    return None if weights is None or (weights == 1).all() else weights


def fit_weights(model: ModelConfig, rows: Rows) -> Floats | None:
    return None if model.weighting == "metrics" else weights_of(rows)


def weight_params(estimator: Any, weights: Floats | None) -> dict[str, Floats]:
    """Copies of the weights, as arguments of `fit`. Empty if the estimator takes none."""
    return {} if weights is None else {name: weights.copy() for name in weight_names(estimator)}


def weight_names(estimator: Any) -> list[str]:
    """A pipeline takes weights if its last step does, and each step that can then gets them."""
    if not hasattr(estimator, "fit") or hasattr(estimator, "fit_resample"):
        return []
    parameters = inspect.signature(estimator.fit).parameters
    if "sample_weight" in parameters:
        return ["sample_weight"]
    # `**kwargs` alone may swallow the weights, so only known ways of passing them on count.
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return []
    names = _passed_on(estimator)
    return ["sample_weight"] if names and sklearn.get_config()["enable_metadata_routing"] else names


def _passed_on(estimator: Any) -> list[str]:
    if isinstance(steps := getattr(estimator, "steps", None), list):
        if not weight_names(steps[-1][1]) or any(hasattr(s, "fit_resample") for _, s in steps):
            return []
        return [f"{name}__{key}" for name, step in steps for key in weight_names(step)]
    kind = type(estimator).__name__
    if kind.endswith("SearchCV") or kind == "TransformedTargetRegressor":
        inner = (getattr(estimator, name, None) for name in _WRAPPED)
        return [key for each in inner for key in weight_names(each)]
    if kind.startswith(("Voting", "Stacking")):
        members = [member for _, member in estimator.estimators if member != "drop"]
        if all(weight_names(member) == ["sample_weight"] for member in members):
            return ["sample_weight"]
    return []
