"""From a model's config to a fitted estimator and its predictions.

Names load on first use, so that the catalog can be read without NumPy or scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foldwise.fit.cache import StepCache as StepCache
    from foldwise.fit.catalog import LEARNERS as LEARNERS
    from foldwise.fit.catalog import STEPS as STEPS
    from foldwise.fit.catalog import cost_of as cost_of
    from foldwise.fit.catalog import modules_for as modules_for
    from foldwise.fit.check import check_model as check_model
    from foldwise.fit.description import describe as describe
    from foldwise.fit.fitted import choices_of as choices_of
    from foldwise.fit.fitted import predict_with as predict_with
    from foldwise.fit.inputs import Inputs as Inputs
    from foldwise.fit.splits import Problem as Problem
    from foldwise.fit.splits import SplitFit as SplitFit
    from foldwise.fit.splits import fit_final as fit_final
    from foldwise.fit.splits import fit_split as fit_split
    from foldwise.fit.splits import split_seed as split_seed
    from foldwise.fit.suitability import unsuited as unsuited
    from foldwise.fit.trusted import TRUSTED_TYPES as TRUSTED_TYPES

_HOMES = {
    "cache": ("StepCache",),
    "catalog": ("LEARNERS", "STEPS", "cost_of", "modules_for"),
    "check": ("check_model",),
    "description": ("describe",),
    "fitted": ("choices_of", "predict_with"),
    "inputs": ("Inputs",),
    "splits": ("Problem", "SplitFit", "fit_final", "fit_split", "split_seed"),
    "suitability": ("unsuited",),
    "trusted": ("TRUSTED_TYPES",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
