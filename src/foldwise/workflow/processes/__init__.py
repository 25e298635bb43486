"""Calling a function in another process. `pool.Pool` is the interface; it knows nothing of jobs."""
