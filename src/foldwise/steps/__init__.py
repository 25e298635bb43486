"""Preprocessing steps. Each is a scikit-learn estimator that can be used alone."""

from foldwise.steps.encoding import Encoder

__all__ = ["Encoder"]
