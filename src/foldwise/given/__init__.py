"""What `foldwise.evaluate` was given in memory, in the form in which the jobs get it."""

from foldwise.given.arrays import INDEX_PREFIX, Given, as_frame, class_name, shuffled

__all__ = ["INDEX_PREFIX", "Given", "as_frame", "class_name", "shuffled"]
