"""Importing this does once, in the fork server, what each job would otherwise do on first use."""

import pkgutil  # noqa: F401  (runpy imports it for every script)

import pyarrow as pa
import pyarrow.parquet as pq

from foldwise.plan import keys, own_version

own_version.source_fingerprint()
keys.library_versions({})
pq.write_table(pa.table({"text": ["a"], "number": [1.0]}), pa.BufferOutputStream())
