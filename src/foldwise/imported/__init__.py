"""Results that other tools made: reading them, and judging them as foldwise judges its own."""
