"""The tracker of users' code: which of it a result depends on, and whether that has changed.

`modules` finds a module, says whose it is and what it imports. The others use it at three times:
`session` when an object is given, `fingerprint` when a run is planned, `loaded` while a job runs.
"""
