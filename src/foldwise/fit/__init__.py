"""From a model's config to a fitted estimator and its predictions.

Names load on first use, so that the catalog can be read without NumPy or scikit-learn.
"""

from foldwise.lazy import lazy_exports

_EXPORTS = {
    "cache": ("StepCache",),
    "catalog": ("LEARNERS", "STEPS"),
    "check": ("check_gap", "check_model", "check_prediction_columns", "unsuited"),
    "description": ("describe",),
    "fitted": ("predict_with",),
    "inputs": ("Inputs",),
    "problem": ("Problem",),
    "splits": ("SplitFit", "fit_final", "fit_split", "split_seed"),
    "trusted": ("TRUSTED_TYPES",),
}
__getattr__ = lazy_exports(__name__, _EXPORTS)
