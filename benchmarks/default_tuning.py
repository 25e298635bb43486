"""`tune: default` against the untuned model, on the public tables of under 1,000 rows.

    python benchmarks/default_tuning.py [--learners lightgbm tree] [TABLE ...]

Prints a Markdown table, and exits with 1 if tuning is significantly worse anywhere.
"""

import argparse
import json
import sys
import warnings
from pathlib import Path

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from foldwise.config.dataset import DatasetConfig
from foldwise.config.designs import MAIN, Design
from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.domain import Floats
from foldwise.fit import Problem, fit_split
from foldwise.read import read_dataset
from foldwise.split import partition

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
MOST_ROWS = 999
SEED, LEVEL = 0, 0.05


def problem_of(file: str, facts: dict, resampling: Resampling) -> Problem:
    settings = {"path": str(DATA / file), "target": facts["target"], "task": facts["task"]}
    dataset = read_dataset("data", DatasetConfig.model_validate(settings))
    return Problem(dataset.X, dataset.features, dataset.rows, resampling, SEED)


def losses(model: ModelConfig, problem: Problem, repeats: int) -> Floats:
    """The error rate or the RMSE of each split, which is what the search aims at."""
    rows, found = problem.rows, []
    for repeat in range(repeats):
        folds = partition(rows, problem.resampling, SEED, Design(MAIN, repeats), repeat)
        for fold in range(folds.n_folds):
            test = folds.test(fold)
            fit = fit_split(model, problem, folds.train(fold), test, repeat, fold)
            errors = fit.predicted - rows.y[test]
            found.append(np.mean(errors != 0) if rows.has_classes else np.mean(errors**2) ** 0.5)
    return np.array(found)


def corrected_p(differences: Floats, folds: int) -> float:
    """Two-sided, by Nadeau and Bengio's corrected t test."""
    n = len(differences)
    variance = differences.var(ddof=1) * (1 / n + 1 / (folds - 1))
    if variance == 0:
        return 0.0 if differences.any() else 1.0
    return float(2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), n - 1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--learners", nargs="+", default=["lightgbm", "tree"])
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--folds", type=int, default=3)
    options = parser.parse_args()
    manifest = json.loads((DATA / "manifest.json").read_text())
    files = options.tables or [file for file in manifest if manifest[file]["rows"] <= MOST_ROWS]
    resampling, n_worse = Resampling(folds=options.folds, repeats=options.repeats), 0
    print("| Table | Learner | Loss | Untuned | Tuned | p |\n|---|---|---|--:|--:|--:|")
    for file in files:
        problem = problem_of(file, manifest[file], resampling)
        for learner in options.learners:
            untuned, tuned = (
                losses(ModelConfig(learner=learner, tune=tune), problem, options.repeats)
                for tune in (None, "default")
            )
            p = corrected_p(tuned - untuned, options.folds)
            n_worse += bool(p < LEVEL and tuned.mean() > untuned.mean())
            loss = "error rate" if problem.rows.has_classes else "RMSE"
            figures = f"{untuned.mean():.4g} | {tuned.mean():.4g} | {p:.3f}"
            print(f"| {file} | {learner} | {loss} | {figures} |", flush=True)
    print(f"\nTuning is significantly worse in {n_worse} cases.")
    return int(n_worse > 0)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        sys.exit(main())
