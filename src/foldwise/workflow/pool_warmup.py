"""Importing this starts the jobs' pool. Forked launchers inherit it, so it stays warm too."""

from foldwise.workflow import preload
from foldwise.workflow.pools import job_pool

job_pool().start(preload.for_any_run())
