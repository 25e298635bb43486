"""The glue to Snakemake: launching it, feeding its rules, and running their scripts warm."""
