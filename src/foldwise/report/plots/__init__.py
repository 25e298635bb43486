"""The plots, as SVG text. Only `canvas` knows of matplotlib."""
