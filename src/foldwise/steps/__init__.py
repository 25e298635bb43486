"""Preprocessing steps. Each is a scikit-learn estimator that can be used alone.

Names load on first use: every fit needs the encoder, and few need the rest.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Autoencoder": "networks",
    "CFS": "cfs",
    "ChiSquaredRanking": "ranking",
    "CondensedNeighbors": "editing",
    "CorrelationRanking": "ranking",
    "Encoder": "encoding",
    "InfoGainRanking": "ranking",
    "NeuralFeatures": "networks",
    "ReducedNeighbors": "editing",
    "WilsonEditing": "editing",
    "WrapperSelection": "wrapper",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
