"""What one model's predictions show on each metric, for intervals and tests."""
