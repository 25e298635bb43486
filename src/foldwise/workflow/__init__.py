"""The glue to Snakemake: launching it, feeding its rules, and running their jobs in processes."""
