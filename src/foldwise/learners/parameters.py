"""Checks of the learners' parameters, made in `fit` as scikit-learn's contract asks."""

import math
from numbers import Integral, Real
from typing import Any

from foldwise.errors import InputError


def require_number(name: str, value: Any, *, above: float, at_most: float = math.inf) -> None:
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (is_number and above < float(value) <= at_most):
        limit = f" and at most {at_most:g}" if at_most < math.inf else ""
        raise InputError(f"`{name}` is {value!r}. Give a number above {above:g}{limit}.")


def require_count(name: str, value: Any, *, at_least: int) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < at_least:
        raise InputError(f"`{name}` is {value!r}. Give a whole number of {at_least} or more.")


def require_flag(name: str, value: Any) -> None:
    if value not in (True, False):
        raise InputError(f"`{name}` is {value!r}. Give true or false.")
