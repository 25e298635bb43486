"""Run the study and print its tables: `PYTHONPATH=benchmarks python -m calibration`."""

import argparse
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

from calibration.judge import study
from calibration.scenarios import SCENARIOS
from calibration.tables import markdown

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--datasets", type=int, default=200, help="data sets per scenario")
parser.add_argument("--first-seed", type=int, default=0, help="choose formulas from 10000 on")
parser.add_argument("--only", default="", help="just the scenarios whose names hold this")
parser.add_argument("--cores", type=int, default=1)
parser.add_argument("--csv", type=Path, help="a file for every figure; its scenarios are not rerun")
options = parser.parse_args()

figures = pd.read_csv(options.csv) if options.csv and options.csv.exists() else pd.DataFrame()
done = set(figures.get("scenario", ()))
seeds = range(options.first_seed, options.first_seed + options.datasets)
waiting = [one for one in SCENARIOS if options.only in one.name and one.name not in done]
parallel = Parallel(options.cores, return_as="generator_unordered")
for part in parallel(delayed(study)(scenario, seeds) for scenario in waiting):
    figures = pd.concat([figures, part], ignore_index=True)
    if options.csv:
        figures.to_csv(options.csv, index=False, float_format="%.4g")
print(markdown(figures))
