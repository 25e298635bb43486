"""`X` and `y` as they were given to `foldwise.evaluate`, for users' estimator objects."""

from foldwise.given.arrays import INDEX_PREFIX, as_frame, class_name, shuffled

__all__ = ["INDEX_PREFIX", "as_frame", "class_name", "shuffled"]
