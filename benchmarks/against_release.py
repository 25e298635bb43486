"""Time cold runs of this checkout against those of another release, side by side.

python benchmarks/against_release.py CHECKOUT [CASE ...] [--runs N]
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from speed.measure import CORES, measure, side_by_side

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"
CREDIT = {"datasets": {"credit": {"path": str(DATA / "credit-g.arff")}}}
ADULT = {"datasets": {"adult": {"path": str(DATA / "adult.data"), "target": "V15"}}}
ONE_REPEAT = {"resampling": {"repeats": 1}}

CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "same_work": (
        "credit-g; tree, knn, naive_bayes, linear; 10×10 with `corrected_t`",
        CREDIT
        | {
            "models": ["tree", "knn", "naive_bayes", "linear"],
            "comparison": {"test": "corrected_t"},
        },
    ),
    "credit": ("credit-g; the default models and settings", CREDIT),
    "one_repeat": ("credit-g; the default models; 1×10", CREDIT | ONE_REPEAT),
    "adult": (
        "adult; linear, boosting; the default settings",
        ADULT | {"models": ["linear", "boosting"]},
    ),
}


def cold_run(checkout: Path, config: dict[str, Any], folder: Path) -> Callable[[], float]:
    def run() -> float:
        shutil.rmtree(folder / "results", ignore_errors=True)
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        command = [sys.executable, "-m", "foldwise", "run", "config.yaml", "--cores", CORES]
        return measure(command, folder, PYTHONPATH=str(checkout / "src")).seconds

    return run


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a folder with the other release's source")
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; by default all")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if not (options.checkout / "src" / "foldwise").is_dir():
        parser.error(f"{options.checkout} has no src/foldwise")
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")

    print("| Work | This checkout ÷ the release |\n|---|---|")
    for name in options.cases or CASES:
        work, config = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            checkouts = ROOT, options.checkout.resolve()
            contenders = [cold_run(one, config, Path(folder)) for one in checkouts]
            ours, theirs = side_by_side(options.runs, *contenders)
        print(f"| {work} | {ours / theirs:.2f} ({ours:.2f} s against {theirs:.2f} s) |", flush=True)
