import os

from hypothesis import settings

# Tests run side by side and fork, which libraries' own threads would only disturb.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
