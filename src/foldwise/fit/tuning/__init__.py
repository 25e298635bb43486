"""Tuning and `select`: both pick one of several configs by inner resampling."""
