"""From a model's config to a fitted estimator and its predictions.

Names load on first use, so that the catalog can be read without NumPy or scikit-learn.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "cache": ("StepCache",),
    "catalog": ("LEARNERS", "STEPS", "cost_of", "modules_for"),
    "check": ("check_model",),
    "decision_values": ("ranking_checks",),
    "description": ("describe",),
    "fitted": ("choices_of", "predict_with"),
    "inner_needs": ("check_gap",),
    "input_advice": ("input_checks",),
    "inputs": ("Inputs",),
    "problem": ("Problem",),
    "splits": ("SplitFit", "fit_final", "fit_split", "split_seed"),
    "suitability": ("unsuited",),
    "trusted": ("TRUSTED_TYPES",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
