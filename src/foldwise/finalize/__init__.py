"""The final model: fitted on all rows, saved with skops, and used on new data."""
