"""Estimates within the levels of a column."""
