"""Compare the predictions that these tests left on two systems: same_predictions.py ONE OTHER."""

import sys
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

TOLERANCE = 1e-9


def predictions(folder):
    """The published files, by names without the escapes that only Windows needs."""
    paths = {unquote(p.relative_to(folder).as_posix()): p for p in folder.rglob("*.parquet")}
    return {
        name: path
        for name, path in paths.items()
        if "/predictions/" in name and "/work/" not in name
    }


if __name__ == "__main__":
    ours, theirs = (predictions(Path(folder)) for folder in sys.argv[1:])
    assert ours, "The tests left no predictions."
    largest = 0.0
    for name, path in ours.items():
        one, other = pd.read_parquet(path), pd.read_parquet(theirs[name])
        pd.testing.assert_frame_equal(one, other, rtol=TOLERANCE, atol=TOLERANCE, obj=name)
        difference = one.select_dtypes("number") - other.select_dtypes("number")
        largest = max(largest, difference.abs().max(axis=None))
    print(f"{len(ours)} files of predictions agree. The largest difference is {largest:.1e}.")
