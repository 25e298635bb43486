"""Textbook formulas that several stages share."""
