"""`X` and `y` as they were given to `foldwise.evaluate`, for users' estimator objects."""
