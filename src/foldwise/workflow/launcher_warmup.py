"""Importing this does once what each run of `foldwise.evaluate` would otherwise do anew."""

from foldwise.plan import keys, own_version
from foldwise.workflow import attach, job_resources  # noqa: F401
from foldwise.workflow.launch import Execution

own_version.source_fingerprint()
keys.library_versions({})
_ = Execution().parsed  # which also finds and imports the plugins
