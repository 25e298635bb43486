"""The formulas of the built-in metrics. Their table is `score.metrics`."""
