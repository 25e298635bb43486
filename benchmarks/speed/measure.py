"""Running a command in a new folder, and what it cost."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

import psutil
import yaml

BIN = Path(sys.executable).parent
CORES = 2


@dataclass(frozen=True)
class Cost:
    seconds: float
    busy: float  # the share of the time that the cores worked
    peak_bytes: int  # of the largest single process
    output: str


def measure(
    command: Sequence[Any], folder: Path, *, watch_memory: bool = False, **env: str
) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        idle_before, started, peak = _idle(), time.perf_counter(), 0
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdout=output, stderr=output, env=os.environ | env
        )
        while watch_memory and process.poll() is None:
            peak = max(peak, _peak_of_children(process.pid))
            time.sleep(0.05)
        status, seconds = process.wait(), time.perf_counter() - started
        idle = _idle() - idle_before
        output.seek(0)
        if status:
            raise RuntimeError(f"{command} failed:\n{output.read()}")
        return Cost(seconds, 1 - idle / seconds, peak, output.read())


def cold_run(config: dict[str, Any], folder: Path, *, watch_memory: bool = False) -> Cost:
    shutil.rmtree(folder / "results", ignore_errors=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [BIN / "foldwise", "run", "config.yaml", "--cores", CORES]
    return measure(command, folder, watch_memory=watch_memory)


def side_by_side(runs: int, *contenders: Callable[[], float]) -> list[float]:
    """Medians. The contenders take turns, so that a slow spell of the machine hits them alike."""
    rounds = [[contender() for contender in contenders] for _ in range(runs)]
    return [median(figures) for figures in zip(*rounds, strict=True)]


def _idle() -> float:
    cores = psutil.cpu_times(percpu=True)
    return mean(cores[core].idle + cores[core].iowait for core in os.sched_getaffinity(0))


def _peak_of_children(pid: int) -> int:
    peak = 0
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{child.pid}/status").read_text()
                peak = max(peak, 1024 * int(status.split("VmHWM:")[1].split()[0]))
    return peak
