"""Moved to `foldwise.report.terminal`."""

from foldwise.report.terminal import show_results, show_tables

__all__ = ["show_results", "show_tables"]
