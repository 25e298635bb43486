"""Time and peak memory of reading a table of n rows and one of 10n rows.

    python benchmarks/reading.py [--rows 100000] [--formats csv,parquet,arff]

Each reading runs in a new process. Time is CPU time, and memory is the rise of the process's
peak resident size over its size after a small reading, which loads the libraries.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

N_NUMBERS, N_CATEGORIES = 40, 10
LEVELS = [f"level{i}" for i in range(8)]
MEGABYTE = 10**6


def write_table(path: Path, n_rows: int) -> None:
    """Numbers to six decimals, categories and a target of two classes."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet

    rng = np.random.default_rng(0)
    numbers = {f"x{j}": rng.normal(size=n_rows).round(6) for j in range(N_NUMBERS)}
    levels = {f"c{j}": LEVELS for j in range(N_CATEGORIES)} | {"y": ["no", "yes"]}
    labels = {
        name: pa.array(values).take(rng.integers(len(values), size=n_rows))
        for name, values in levels.items()
    }
    table = pa.table(numbers | labels)
    if path.suffix == ".parquet":
        parquet.write_table(table, path)
        return
    header = [",".join(table.column_names)]
    if path.suffix == ".arff":
        header = ["@relation generated", *(f"@attribute {name} numeric" for name in numbers)]
        header += [f"@attribute {name} {{{','.join(values)}}}" for name, values in levels.items()]
        header += ["@data"]
    with path.open("wb") as file:
        file.write("\n".join([*header, ""]).encode())
        csv.write_csv(table, file, csv.WriteOptions(include_header=False, quoting_style="none"))


def peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def measure(small: Path, path: Path) -> tuple[float, int, int]:
    from foldwise.config.dataset import DatasetConfig
    from foldwise.read import read_dataset

    read_dataset("small", DatasetConfig(path=str(small), target="y"))
    before, start = peak_bytes(), time.process_time()
    dataset = read_dataset("large", DatasetConfig(path=str(path), target="y"))
    return time.process_time() - start, peak_bytes() - before, dataset.X.nbytes


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    # A child inherits its parent's peak, which is why this process imports no library.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--formats", default="csv,parquet,arff")
    arguments = parser.parse_args()
    print(f"{'format':8}{'rows':>11}{'CPU s':>8}{'peak MB':>9}{'peak / float64 table':>22}")
    for form in arguments.formats.split(","):
        results = []
        with tempfile.TemporaryDirectory() as folder:
            small, path = Path(folder, f"small.{form}"), Path(folder, f"large.{form}")
            in_new_process(write_table, small, 100)
            for n_rows in (arguments.rows, 10 * arguments.rows):
                in_new_process(write_table, path, n_rows)
                seconds, peak, table = in_new_process(measure, small, path)
                results.append((seconds, max(peak, 1)))
                print(
                    f"{form:8}{n_rows:>11,}{seconds:>8.2f}{peak / MEGABYTE:>9.0f}"
                    f"{peak / table:>22.1f}"
                )
        times, memory = (large / few for few, large in zip(*results, strict=True))
        print(f"{form}: 10 times the rows take {times:.1f} x the time, {memory:.1f} x the memory")


if __name__ == "__main__":
    main()
