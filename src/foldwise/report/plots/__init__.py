"""Each plot as a `Chart`, which `svg` and `mpl` draw. The table of plots is `report.drawing`."""
