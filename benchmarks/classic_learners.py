"""Accuracy and size of foldwise's own learners, beside Weka's figures and nearest neighbours.

    python benchmarks/classic_learners.py [--repeats 10] [LEARNER ...]

Prints Markdown tables, and exits with 1 if a target is missed.
"""

import argparse
import json
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.config.dataset import DatasetConfig
from foldwise.config.designs import MAIN, Design
from foldwise.config.resampling import Resampling
from foldwise.learners import LVQ, ModelTree, NaiveBayes, OneRule, PrunedTree, Ripper
from foldwise.read import Dataset, read_dataset
from foldwise.split import partition

SHARED = Path(__file__).resolve().parents[2] / "shared"
SEED = 0
FEWEST_ROWS = 100
MOST_SIZE_RATIO = 2
MOST_LVQ_BEHIND = 4.0


class Contest(NamedTuple):
    build: Callable[..., Any]
    rival: str
    most_behind: float
    size: str | None = None
    task: str = "classification"


CONTESTS = {
    "rules": Contest(lambda features: Ripper(features, random_state=SEED), "JRip", 1.5, "n_rules_"),
    "pruned_tree": Contest(PrunedTree, "J48", 1.5, "n_leaves_"),
    "one_rule": Contest(OneRule, "OneR", 1.5),
    "naive_bayes": Contest(NaiveBayes, "NaiveBayes", 2.0),
    "model_tree": Contest(ModelTree, "M5P", 3.0, "n_leaves_", "regression"),
}


@cache
def reference_sets(task: str) -> list[tuple[Dataset, dict]]:
    figures = json.loads((SHARED / "reference" / "weka_learners.json").read_text())[task]
    found = []
    for file in figures:
        if (path := SHARED / "data" / file).exists():
            config = DatasetConfig.model_validate({"path": str(path), "task": task})
            found.append((read_dataset(path.stem, config), figures[file]))
    return [(dataset, weka) for dataset, weka in found if len(dataset.X) >= FEWEST_ROWS]


def mean_score(model: Any, dataset: Dataset, repeats: int) -> float:
    """Accuracy, or RRSE against the training mean, in percent and averaged over folds."""
    X, y, scores = dataset.X, dataset.rows.y, []
    is_regression = dataset.rows.task == "regression"
    resampling = Resampling(repeats=repeats, stratify=not is_regression)  # as Weka splits
    for repeat in range(repeats):
        folds = partition(dataset.rows, resampling, SEED, Design(MAIN, repeats), repeat)
        for fold in range(folds.n_folds):
            train, test = folds.train(fold), folds.test(fold)
            predicted = clone(model).fit(X[train], y[train]).predict(X[test])
            if is_regression:
                blind = np.linalg.norm(y[train].mean() - y[test])
                scores.append(np.linalg.norm(predicted - y[test]) / blind)
            else:
                scores.append(np.mean(predicted == y[test]))
    return 100 * float(np.mean(scores))


def against_weka(name: str, repeats: int) -> bool:
    build, rival, most_behind, size, task = CONTESTS[name]
    metric = "Root_relative_squared_error" if task == "regression" else "Percent_correct"
    rows = {}
    for dataset, weka in reference_sets(task):
        model = build(dataset.features)
        rows[dataset.name] = [mean_score(model, dataset, repeats), weka[rival][metric]["mean"]]
        if size:
            ours = getattr(model.fit(dataset.X, dataset.rows.y), size)
            rows[dataset.name] += [ours, weka[rival]["full_data_size"]["measureNumRules"]]
    means = print_table([name, rival, *(["size", f"{rival} size"] if size else [])], rows)
    behind = means[0] - means[1] if task == "regression" else means[1] - means[0]
    met = within(f"Points behind {rival}", behind, most_behind)
    if size:
        ratio = max(row[2] / row[3] for row in rows.values())
        met &= within("Largest ratio of sizes", ratio, MOST_SIZE_RATIO)
    return met


def against_neighbours(repeats: int) -> bool:
    models = [
        make_pipeline(StandardScaler(), learner)
        for learner in (LVQ(random_state=SEED), KNeighborsClassifier())
    ]
    rows = {
        dataset.name: [mean_score(model, dataset, repeats) for model in models]
        for dataset, _ in reference_sets("classification")
        if all(feature.levels is None for feature in dataset.features)
    }
    lvq, knn = print_table(["lvq", "knn"], rows)
    return within("Points behind knn", knn - lvq, MOST_LVQ_BEHIND)


def print_table(headings: list[str], rows: dict[str, list[float]]) -> list[float]:
    """Print the rows and their means, and return the means."""
    means = np.mean(list(rows.values()), axis=0).tolist()
    print(f"\n| dataset | {' | '.join(headings)} |\n|---|{'---:|' * len(headings)}")
    for name, row in {**rows, "mean": means}.items():
        cells = [f"{cell:.1f}" if at < 2 else f"{cell:.0f}" for at, cell in enumerate(row)]
        print(f"| {name} | {' | '.join(cells)} |")
    print()
    return means


def within(what: str, value: float, limit: float) -> bool:
    outcome = "met" if value <= limit else "MISSED"
    print(f"{what}: {value:.2f} (at most {limit:g}: {outcome})", flush=True)
    return value <= limit


def main() -> int:
    known = [*CONTESTS, "lvq"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", default=known, help=", ".join(known))
    parser.add_argument("--repeats", type=int, default=10)
    options = parser.parse_args()
    if unknown := set(options.learners) - set(known):
        parser.error(f"no such learner: {', '.join(sorted(unknown))}")
    if not SHARED.exists():
        parser.error("the data is expected in ../shared, beside the checkout")
    met = [
        against_weka(name, options.repeats)
        if name in CONTESTS
        else against_neighbours(options.repeats)
        for name in options.learners
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
