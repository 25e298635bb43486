"""How planning for a cluster grows with the number of datasets.

    python benchmarks/planning.py [--datasets 10 100] [--models 50]

Each size runs in a new process: the survey, the plan, and Snakemake's graph of all jobs, as a dry
run for Slurm. Nothing is submitted, so it needs the Slurm plugin and no Slurm.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_ROW = "0.123,4.567,8.901,2.345,yes\n"
_ROWS = 150_000  # so that the fits are expected to need jobs of their own


def measure(n_datasets: int, n_models: int) -> tuple[float, float, int]:
    """Seconds, the peak memory in MB, and the number of fit jobs."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "table.csv").write_text("a,b,c,d,y\n" + _ROW * _ROWS)
        config = {
            "datasets": {f"d{k}": {"path": "table.csv", "target": "y"} for k in range(n_datasets)},
            "models": {
                f"m{k}": {"learner": "forest", "params": {"max_depth": k + 1}}
                for k in range(n_models)
            },
        }
        (folder / "config.json").write_text(json.dumps(config))
        command = [sys.executable, "-m", "foldwise", "run", "config.json", "--profile", "slurm"]
        with (folder / "log").open("w+") as log:
            started = time.perf_counter()
            process = subprocess.Popen(
                [*command, "--", "--dry-run", "--quiet", "rules"],
                cwd=folder,
                stdout=log,
                stderr=log,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            log.seek(0)
            lines = log.read().splitlines()
        if status:
            raise SystemExit("\n".join(lines[-20:]))
        jobs = next(int(line.split()[1]) for line in lines if line.startswith("fit_model "))
        return seconds, usage.ru_maxrss / 1024, jobs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, nargs="+", default=[10, 100])
    parser.add_argument("--models", type=int, default=50)
    options = parser.parse_args()
    print("| Datasets | Fit jobs | Seconds | Ratio | Peak MB |\n|---|---|---|---|---|")
    first = None
    for count in options.datasets:
        seconds, memory, jobs = measure(count, options.models)
        first = first or seconds
        print(f"| {count} | {jobs:,} | {seconds:.1f} | {seconds / first:.1f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
