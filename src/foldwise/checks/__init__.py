"""Warnings about what in the data would make an evaluation mislead."""

from foldwise.checks.table import run_checks

__all__ = ["run_checks"]
