"""Intervals and tests: how sure an estimate or a difference is."""
