"""Run the study and print its tables: `PYTHONPATH=benchmarks python -m calibration`."""

import argparse
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from calibration.judge import study
from calibration.scenarios import SCENARIOS
from calibration.tables import markdown

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--datasets", type=int, default=500, help="data sets per scenario")
parser.add_argument("--cores", type=int, default=1)
parser.add_argument("--csv", type=Path, help="a file for every figure")
options = parser.parse_args()

parts = Parallel(options.cores)(delayed(study)(one, options.datasets) for one in SCENARIOS)
figures = pd.concat(parts, ignore_index=True)
if options.csv:
    figures.to_csv(options.csv, index=False, float_format="%.4g")
print(markdown(figures))
