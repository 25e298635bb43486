"""Metrics that are not built in: users' functions, and scikit-learn's scorers."""
