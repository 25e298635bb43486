"""One fit of a learner with its steps, with the parameters as they stand."""
