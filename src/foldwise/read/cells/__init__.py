"""Reading the cells of one column as numbers, dates, times or labels."""
