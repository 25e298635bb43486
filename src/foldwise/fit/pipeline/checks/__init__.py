"""Finding the errors of a learner and its steps, before any fit."""
