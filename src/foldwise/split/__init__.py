"""Which rows each split trains on and tests."""

from foldwise.split.designs import partition
from foldwise.split.inner import inner_splits
from foldwise.split.schemes import in_effect, size_of

__all__ = ["in_effect", "inner_splits", "partition", "size_of"]
