"""The stated limits. Input past one is refused before it is held in memory."""

UNPACKED_BYTES = 4 * 2**30
ROWS = 20_000_000
COLUMNS = 50_000
CELLS = 500_000_000
CLASSES = 1_000
JOBS = 100_000
BATCHES = 1_000_000  # datasets x models x repeats x folds
CONFIG_BYTES = 2**20
CONFIG_DEPTH = 20
CONFIG_VALUES = 200_000  # after YAML aliases are expanded
