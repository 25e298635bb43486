"""Writing blocks and tables as HTML, Markdown or LaTeX."""
