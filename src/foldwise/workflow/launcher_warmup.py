"""Importing this does once what each run of `foldwise.evaluate` would otherwise do anew."""

import snakemake.cli
import snakemake.workflow

from foldwise.workflow import attach, job_resources  # noqa: F401
from foldwise.plan import keys, own_code

own_code.reached(("jobs/", "fit/", "steps/", "learners/"))
keys.library_versions({})
snakemake.cli.get_argument_parser()  # which finds and imports the plugins
