"""Stateless scikit-learn steps, from which an exported pipeline is put together.

A function of our own would make the export need foldwise, and a lambda cannot be saved. So each
step only calls a method of what it gets. That also keeps the types that skops must trust few.
"""

from collections.abc import Callable
from functools import partial
from operator import attrgetter, call, methodcaller
from typing import Any

import numpy as np
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from foldwise.errors import InputError


class UnexportableError(InputError):
    def __init__(self, part: str, reason: str = "only foldwise has the code for it") -> None:
        super().__init__(
            f"{part} cannot be exported: {reason}. "
            "Export another model, or serve this one with foldwise.load_model."
        )


def function(func: Callable[..., Any] | None, **keywords: Any) -> FunctionTransformer:
    """X -> func(X, **keywords)."""
    return FunctionTransformer(func, kw_args=keywords or None).set_output(transform="default")


def method(name: str, *arguments: Any) -> FunctionTransformer:
    """X -> X.name(*arguments)."""
    return function(methodcaller(name, *arguments))


def keyword_method(name: str, keywords: dict[str, Any]) -> Pipeline:
    """X -> X.name(**keywords). skops would lose the keywords of a `methodcaller`."""
    calling = function(call).set_params(kw_args=keywords or None)
    return chain(function(attrgetter(name)), calling)


def passed_to(owner: Any, name: str) -> Pipeline:
    """X -> owner.name(X). A bound method would be one more type to trust for each owner."""
    return chain(function(partial(methodcaller, name)), method("__call__", owner))


def take(columns: Any) -> FunctionTransformer:
    return method("take", np.asarray(columns, np.intp), 1)


def affine(matrix: Any, offset: Any = 0.0) -> Pipeline:
    """X -> X @ matrix + offset."""
    return chain(
        method("dot", np.asarray(matrix, float)), method("__add__", np.asarray(offset, float))
    )


def standard_scaler(mean: Any, scale: Any) -> StandardScaler:
    scaler = StandardScaler().set_output(transform="default").fit(np.atleast_2d(mean))
    scaler.mean_, scaler.scale_ = np.atleast_1d(mean, scale)
    scaler.var_ = scaler.scale_**2
    return scaler


def chain(*steps: Any) -> Pipeline:
    """The steps in turn. It ends in a function, since a user's step may not say it is fitted."""
    ending = [] if steps and isinstance(steps[-1], FunctionTransformer) else [function(None)]
    return make_pipeline(*steps, *ending)


def side_by_side(*branches: Any) -> FeatureUnion:
    union = make_union(*branches)
    union._sklearn_output_config = {"transform": "default"}  # `set_output` would reach users' steps
    return union
