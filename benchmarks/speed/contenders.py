"""What the cases share: foldwise and the peer as functions that return their seconds."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from measure import cold_run, measure

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
DATA = ROOT.parent / "shared" / "data"

Lines = Iterator[tuple[str, str, str]]  # the work, what it is compared with, and the result


def config(data: Path, models: Any, target: str | None = None, **resampling: Any) -> dict[str, Any]:
    dataset = {"path": str(data), "target": target}
    return {"datasets": {"data": dataset}, "models": models, "resampling": resampling}


def ours(settings: dict[str, Any], folder: Path) -> Callable[[], float]:
    return lambda: cold_run(settings, folder).seconds


def timed(folder: Path, *command: Any) -> Callable[[], float]:
    return lambda: measure(command, folder).seconds


def peer(folder: Path, *arguments: Any) -> Callable[[], float]:
    return timed(folder, sys.executable, HERE / "peer.py", *arguments)


def ratio(seconds: float, other: float) -> str:
    return f"{seconds / other:.2f} ({seconds:.2f} s against {other:.2f} s)"
