"""Warnings about models that can be fitted, but perhaps not as their user meant."""
