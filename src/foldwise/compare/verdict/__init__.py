"""The advice and its evidence, in sentences."""
