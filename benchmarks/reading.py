"""Time and peak memory of reading a table of n rows and one of 10n rows.

    python benchmarks/reading.py [--rows 100000] [--formats csv,parquet,arff] [--runs 3]

Each reading runs in a new process. Memory is the rise of the process's peak resident size over
its size after a small reading, which loads the libraries. The kernel's CPU time is shown apart,
because a virtual machine can charge far more for each page of a large allocation.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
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


def measure(small: Path, path: Path) -> tuple[float, float, int, int]:
    from foldwise.config.dataset import DatasetConfig
    from foldwise.read import read_dataset

    read_dataset("small", DatasetConfig(path=str(small), target="y"))
    before, start = peak_bytes(), resource.getrusage(resource.RUSAGE_SELF)
    dataset = read_dataset("large", DatasetConfig(path=str(path), target="y"))
    end = resource.getrusage(resource.RUSAGE_SELF)
    user, kernel = end.ru_utime - start.ru_utime, end.ru_stime - start.ru_stime
    return user, kernel, peak_bytes() - before, dataset.X.nbytes


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    # A child inherits its parent's peak, which is why this process imports no library.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def median_costs(form: str, sizes: tuple[int, int], runs: int) -> list[list[float]]:
    """The sizes take turns, so that a slow spell of the machine hits them alike."""
    with tempfile.TemporaryDirectory() as folder:
        small, *paths = (Path(folder, f"{n_rows}.{form}") for n_rows in (100, *sizes))
        for path in (small, *paths):
            in_new_process(write_table, path, int(path.stem))
        rounds = [[in_new_process(measure, small, path) for path in paths] for _ in range(runs)]
    return [list(map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--formats", default="csv,parquet,arff")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    sizes = arguments.rows, 10 * arguments.rows
    print("| Format | Rows | User CPU s | Kernel CPU s | Peak MB | Peak ÷ table |")
    print("|---|--:|--:|--:|--:|--:|")
    for form in arguments.formats.split(","):
        costs = median_costs(form, sizes, arguments.runs)
        for n_rows, (user, kernel, peak, table) in zip(sizes, costs, strict=True):
            memory = f"{peak / MEGABYTE:.0f} | {peak / table:.1f}"
            print(f"| {form} | {n_rows:,} | {user:.2f} | {kernel:.2f} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
