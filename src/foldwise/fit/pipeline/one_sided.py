"""Parameters that make a fit depend on which class is positive. Planning reads this too."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

# The libraries take the higher of two labels for the positive class that these refer to.
CLASS_FACTORS = ("scale_pos_weight", "pos_bagging_fraction", "neg_bagging_fraction")
_ONE_SIDED = (*CLASS_FACTORS, "base_score", "monotone_constraints", "monotonic_cst")
_NAMING_A_METRIC = ("metric", "eval_metric", "loss_function", "scoring")
_ONE_SIDED_METRIC = re.compile(r"\b(f1|precision|recall|average_precision|aucpr|prauc|focal)\b")


def one_sided(params: Mapping[str, Any]) -> Iterator[str]:
    """The names of the parameters that treat the positive class differently from the other."""
    for name, value in set_parameters(params):
        judges_one = name in _NAMING_A_METRIC and _ONE_SIDED_METRIC.search(str(value).lower())
        is_neutral = isinstance(value, int | float) and value == 1
        if judges_one or (name in _ONE_SIDED and not is_neutral):
            yield name


def set_parameters(params: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The parameters that are set, by their bare names, with those that a search object tries."""
    for key, value in params.items():
        name = key.rpartition("__")[2]
        if name in ("param_grid", "param_distributions"):
            for grid in value if isinstance(value, list | tuple) else [value]:
                yield from set_parameters(grid if isinstance(grid, Mapping) else {})
        elif value is not None:
            yield name, value
