"""How often the intervals of importance, and prediction intervals, hold the truth.

The truth of an importance is its mean over all the simulated data sets, and 0 for a column of
noise. Prediction intervals are judged on the test folds, and the final model's on new rows.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import sklearn
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from foldwise.config.comparison import Comparison
from foldwise.config.designs import MAIN, designs_for
from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.domain import Feature, Partition, Predictions, Rows
from foldwise.explain.coverage import coverage_of
from foldwise.explain.external import as_one_split
from foldwise.explain.importance import importance_of
from foldwise.explain.shuffling import Shuffled, donors_of
from foldwise.fit import Problem, fit_final, fit_split, predict_with
from foldwise.score import Evaluation, metrics_for
from foldwise.split import partition, size_of
from foldwise.store.parts import join

COLUMNS = ["strong", "weak", "noise"]
LEVEL = 0.9
LINEAR, KNN, TREE = (ModelConfig(learner=name) for name in ("linear", "knn", "tree"))
Guesses = tuple[np.ndarray, np.ndarray | None]
Draw = Callable[[np.random.Generator, int], tuple[np.ndarray, Rows]]


def numbers(random: np.random.Generator, n: int) -> tuple[np.ndarray, Rows]:
    X = random.normal(size=(n, 3))
    return X, Rows("regression", X @ [1, 0.4, 0] + random.normal(size=n))


def precise(random: np.random.Generator, n: int) -> tuple[np.ndarray, Rows]:
    X = random.normal(size=(n, 3))
    return X, Rows("regression", X @ [1, 0.4, 0] + 0.2 * random.normal(size=n))


def classes(random: np.random.Generator, n: int) -> tuple[np.ndarray, Rows]:
    X, rows = numbers(random, n)
    return X, Rows("classification", (rows.y > 0.3).astype(int), ("no", "yes"), 1)


def heavy_tails(random: np.random.Generator, n: int) -> tuple[np.ndarray, Rows]:
    X = random.normal(size=(n, 3))
    return X, Rows("regression", X @ [1, 0.4, 0] + np.exp(X[:, 0] / 2) * random.standard_t(3, n))


def grouped(random: np.random.Generator, n: int) -> tuple[np.ndarray, Rows]:
    (X, rows), groups = numbers(random, n), np.arange(n) // 5
    X, y = X + random.normal(size=(n, 3))[groups], rows.y + random.normal(size=n)[groups]
    return X, Rows("regression", y, roles={"groups": groups})


def weighted(random: np.random.Generator, n: int) -> tuple[np.ndarray, Rows]:
    X, rows = heavy_tails(random, n)
    return X, rows.with_roles(weights=np.exp(X[:, 0] / 2))


def weighted_numbers(random: np.random.Generator, n: int) -> tuple[np.ndarray, Rows]:
    X, rows = numbers(random, n)
    return X, rows.with_roles(weights=random.lognormal(0.3 * X[:, 0], 0.7))


def least_squares(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> Guesses:
    fit = np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y)[0]
    return fit[0] + new @ fit[1:], None


def tree(depth: int | None, X: np.ndarray, y: np.ndarray, new: np.ndarray) -> Guesses:
    learner = DecisionTreeClassifier(max_depth=depth, random_state=np.random.RandomState(0))
    learner.fit(X.astype(np.float32), y, check_input=False)
    shares = learner.predict_proba(new.astype(np.float32), check_input=False)
    return shares.argmax(axis=1), shares


# These learners are called directly, as the study takes half a million fits.
IMPORTANCE = {
    "least squares, 10×10": (numbers, least_squares, ["rmse", "r2"], 10),
    "least squares, groups of 5, 10×10": (grouped, least_squares, ["rmse", "r2"], 10),
    "least squares, weights, 10×10": (weighted_numbers, least_squares, ["rmse", "r2"], 10),
    "least squares, 1×10": (numbers, least_squares, ["rmse", "r2"], 1),
    "least squares, little noise, 1×10": (precise, least_squares, ["rmse", "r2"], 1),
    "tree of depth 2, 10×10": (classes, partial(tree, 2), ["accuracy", "roc_auc"], 10),
    "tree of depth 2, 1×10": (classes, partial(tree, 2), ["accuracy", "roc_auc"], 1),
    "unpruned tree, 1×10": (classes, partial(tree, None), ["accuracy", "roc_auc"], 1),
}
INTERVALS = {
    "least squares, 200 rows": (numbers, LINEAR, 200),
    "least squares, 60 rows": (numbers, LINEAR, 60),
    "knn, heavy tails": (heavy_tails, KNN, 200),
    "unpruned tree, groups of 5": (grouped, TREE, 200),
    "least squares, weights": (weighted, LINEAR, 200),
}


def problem_of(draw: Draw, n_rows: int, seed: int, resampling: Resampling) -> Problem:
    X, rows = draw(np.random.default_rng(seed), n_rows)
    features = tuple(map(Feature, COLUMNS))
    return Problem(X, features, rows, resampling, seed, sources=tuple(COLUMNS))


def fit_and_shuffle(
    learner: Callable[..., Guesses], problem: Problem, repeats: Sequence[Partition]
) -> tuple[Predictions, list[Shuffled]]:
    X, y, blocks, shuffled = problem.X, problem.rows.y, [], []
    is_swapped = np.eye(4, 3, -1, dtype=bool)[:, None]  # no column, then each in turn
    for repeat, split in enumerate(repeats):
        donors = donors_of(split, problem.seed, repeat, problem.rows.weights)
        for fold in range(split.n_folds):
            train, test = split.train(fold), split.test(fold)
            new = np.where(is_swapped, X[donors[test]], X[test]).reshape(-1, 3)
            predicted, scores = learner(X[train], y[train], new)
            predicted = predicted.reshape(4, -1)
            intact, *others = [None] if scores is None else scores.reshape(4, -1, 2)
            kind = None if scores is None else "prob"
            blocks.append(
                Predictions(0 * test + repeat, 0 * test + fold, test, predicted[0], intact, kind)
            )
            shuffled.append(Shuffled(predicted[1:], np.array(others) if others else None))
    return join(blocks), shuffled


def evaluation_of(problem: Problem, metrics: list[str]) -> Evaluation:
    rows, resampling, seed = problem.rows, problem.resampling, problem.seed
    designs = designs_for(resampling, Comparison(), size=size_of(rows))
    splits = {
        one.name: [partition(rows, resampling, seed, one, r) for r in range(one.repeats)]
        for one in designs
    }
    bound = metrics_for(metrics, rows)
    return Evaluation("", rows, resampling, Comparison(), seed, bound, designs, splits)


def importance(name: str, seeds: range) -> None:
    draw, learner, metrics, repeats = IMPORTANCE[name]
    found = []
    for seed in seeds:
        problem = problem_of(draw, 200, seed, Resampling(repeats=repeats))
        evaluation = evaluation_of(problem, metrics)
        fits = {d: fit_and_shuffle(learner, problem, s) for d, s in evaluation.partitions.items()}
        intact, shuffled = ({design: pair[k] for design, pair in fits.items()} for k in (0, 1))
        found += importance_of(evaluation, COLUMNS, intact, shuffled, {})
    table = pd.DataFrame(found)
    truth = table.groupby(["metric", "column"])["estimate"].transform("mean")
    truth = truth.where(table["column"] != "noise", 0)
    # An interval that is null claims nothing, so it is counted apart.
    table["holds"] = ((table["lower"] <= truth) & (truth <= table["upper"])).where(
        table["lower"].notna()
    )
    for metric, rows in table.groupby("metric"):
        shares = rows.groupby("column")["holds"].mean()[COLUMNS]
        cells = " | ".join(f"{share:.1%}" for share in shares)
        print(f"| {name} | {metric} | {cells} | {rows['lower'].isna().mean():.1%} |", flush=True)


def intervals(name: str, seeds: range) -> None:
    draw, model, n_rows = INTERVALS[name]
    shares = []
    for seed in seeds:
        problem = problem_of(draw, n_rows, seed, Resampling(folds=5, repeats=1))
        problem = replace(problem, prediction_interval=LEVEL)
        [split], blocks = evaluation_of(problem, []).partitions[MAIN], []
        for fold in range(split.n_folds):
            fit = fit_split(model, problem, split.train(fold), split.test(fold), 0, fold)
            blocks.append(replace(as_one_split(fit), row=split.test(fold)))
        tested = join(blocks)
        X, rows = draw(np.random.default_rng([seed, 1]), 500)
        new = as_one_split(predict_with(fit_final(model, problem), X, None))
        shares.append(
            [coverage_of(*pair)["coverage"] for pair in ((problem.rows, tested), (rows, new))]
        )
    print(f"| {name} | {' | '.join(f'{share:.1%}' for share in np.mean(shares, 0))} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["importance", "intervals"])
    parser.add_argument("--datasets", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the scenarios whose name holds this")
    options = parser.parse_args()
    run, names = (
        (importance, IMPORTANCE) if options.study == "importance" else (intervals, INTERVALS)
    )
    with threadpool_limits(1), sklearn.config_context(skip_parameter_validation=True):
        for name in (name for name in names if options.only in name):
            run(name, range(options.first_seed, options.first_seed + options.datasets))
