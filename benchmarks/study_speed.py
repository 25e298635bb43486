"""What importance and subgroups add to a run of linear and boosting on 20 columns."""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from speed.measure import cold_run, side_by_side

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--runs", type=int, default=3)
parser.add_argument("--rows", type=int, default=2_000)
parser.add_argument("--repeats", type=int, default=3)
options = parser.parse_args()

random = np.random.default_rng(0)
table = pd.DataFrame(random.normal(size=(options.rows, 18))).add_prefix("x")
table["sex"], table["site"] = (
    random.choice(list(kinds), options.rows) for kinds in ("fm", "abcde")
)
table["y"] = table["x0"] + table["x1"] * table["x2"] + random.normal(size=options.rows) > 0


def seconds(folder: Path, top: dict[str, Any], own: dict[str, Any]) -> float:
    config = {
        "datasets": {"table": {"path": "table.parquet", "target": "y"} | own},
        "resampling": {"repeats": options.repeats},
        "models": ["linear", "boosting"],
    }
    return cold_run(config | top, folder).seconds


with tempfile.TemporaryDirectory() as scratch:
    table.to_parquet(Path(scratch) / "table.parquet")
    settings = [({}, {}), ({"importance": True}, {}), ({}, {"subgroups": ["sex", "site"]})]
    plain, *others = side_by_side(
        options.runs, *(partial(seconds, Path(scratch), *s) for s in settings)
    )
for name, taken in zip(("importance", "subgroups"), others, strict=True):
    print(f"{name}: {taken / plain:.2f} ({taken:.2f} s against {plain:.2f} s)")
