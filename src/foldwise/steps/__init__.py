"""Preprocessing steps. Each is a scikit-learn estimator that can be used alone.

Names load on first use: every fit needs the encoder, and few need the rest.
"""

from foldwise.lazy import lazy_exports

_EXPORTS = {
    "cfs": ("CFS",),
    "editing": ("CondensedNeighbors", "ReducedNeighbors", "WilsonEditing"),
    "encoding": ("Encoder",),
    "networks": ("Autoencoder", "NeuralFeatures"),
    "ranking": ("ChiSquaredRanking", "CorrelationRanking", "InfoGainRanking"),
    "wrapper": ("WrapperSelection",),
}
__all__ = sorted(name for names in _EXPORTS.values() for name in names)
__getattr__ = lazy_exports(__name__, _EXPORTS)
