"""foldwise's own learners. Each is a scikit-learn estimator that can be used alone."""

from foldwise.learners.naive_bayes import NaiveBayes

__all__ = ["NaiveBayes"]
