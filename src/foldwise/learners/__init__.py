"""foldwise's own learners. Each is a scikit-learn estimator that can be used alone."""

from foldwise.learners.lvq import LVQ
from foldwise.learners.model_tree import ModelTree
from foldwise.learners.naive_bayes import NaiveBayes
from foldwise.learners.one_rule import OneRule
from foldwise.learners.pruned_tree import PrunedTree
from foldwise.learners.ripper import Ripper

__all__ = ["LVQ", "ModelTree", "NaiveBayes", "OneRule", "PrunedTree", "Ripper"]
