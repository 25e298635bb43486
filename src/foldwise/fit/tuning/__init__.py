"""Picking one of several models by inner resampling, for `tune` and `select`."""
