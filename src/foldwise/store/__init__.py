"""Everything that is kept under the results folder, and how it is found again."""
