"""The fit time of each of foldwise's own estimators, as a ratio to scikit-learn's tree.

    python benchmarks/estimator_speed.py

Prints a Markdown table, and exits with 1 if a ratio is 50 or more.
"""

import sys
import time
from pathlib import Path
from typing import Any

from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from foldwise import learners, steps
from foldwise.config.dataset import DatasetConfig
from foldwise.read import read_dataset

SEGMENT = Path(__file__).resolve().parents[2] / "shared" / "data" / "segment.arff"
LIMIT = 50
RUNS = 5

ON_SEGMENT = {
    "naive_bayes": learners.NaiveBayes(),
    "one_rule": learners.OneRule(),
    "pruned_tree": learners.PrunedTree(),
    "rules": learners.Ripper(random_state=0),
    "info_gain": steps.InfoGainRanking(),
    "chi2": steps.ChiSquaredRanking(),
    "correlation": steps.CorrelationRanking(),
    "cfs": steps.CFS(),
}
ON_SCALED_SEGMENT = {
    "lvq": learners.LVQ(random_state=0),
    "wilson": steps.WilsonEditing(),
    "cnn": steps.CondensedNeighbors(random_state=0),
    "rnn": steps.ReducedNeighbors(random_state=0),
}
ON_REGRESSION = {"model_tree": learners.ModelTree()}


def fit_seconds(estimator: Any, X: Any, y: Any) -> float:
    fresh = clone(estimator)
    start = time.process_time()
    fresh.fit(X, y)
    return time.process_time() - start


def ratio(estimator: Any, tree: Any, X: Any, y: Any) -> float:
    """Of the best CPU times. The two take turns, so that they meet the same load."""
    runs = [(fit_seconds(estimator, X, y), fit_seconds(tree, X, y)) for _ in range(RUNS)]
    ours, theirs = zip(*runs, strict=True)
    return min(ours) / min(theirs)


def main() -> int:
    if not SEGMENT.exists():
        sys.exit("segment.arff is expected in ../shared/data, beside the checkout.")
    segment = read_dataset("segment", DatasetConfig(path=str(SEGMENT)))
    classifier = DecisionTreeClassifier(random_state=0)
    regression = make_friedman1(2000, noise=1, random_state=0)
    groups = [
        (ON_SEGMENT, classifier, segment.X, segment.rows.y),
        (ON_SCALED_SEGMENT, classifier, scale(segment.X), segment.rows.y),
        (ON_REGRESSION, DecisionTreeRegressor(random_state=0), *regression),
    ]
    print("| estimator | fit time, in trees |\n|---|---:|")
    missed = []
    with threadpool_limits(1):
        for estimators, tree, X, y in groups:
            for name, estimator in estimators.items():
                times = ratio(estimator, tree, X, y)
                print(f"| {name} | {times:.2g} |", flush=True)
                if times >= LIMIT:
                    missed.append(name)
    print(f"\nNot under {LIMIT}: {', '.join(missed) or 'none'}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
