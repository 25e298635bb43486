"""The plots, as SVG text. Only `canvas` knows the syntax."""
