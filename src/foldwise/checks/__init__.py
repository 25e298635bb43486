"""Warnings about what in the data would make an evaluation mislead."""

from foldwise.checks.table import CHECKS, run_checks

__all__ = ["CHECKS", "run_checks"]
