"""How often the subgroups' intervals hold the truth, and how often equal subgroups are flagged.

    python benchmarks/subgroup_coverage.py [--sets 500] [--seed 1] [--only NAME]

`site` has nothing to do with the target, so its levels are equal. In `ward` one level
has a noisier target, and the levels of `age` are the halves of a feature. The truth is a level's
score on new rows, averaged over all the data sets of a scenario.
"""

import argparse
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import expit
from sklearn import set_config
from sklearn.tree import DecisionTreeRegressor

from foldwise.compare.subgroups.table import subgroup_table
from foldwise.config.comparison import Comparison
from foldwise.config.designs import MAIN, designs_for
from foldwise.config.resampling import Resampling
from foldwise.domain import Floats, Partition, Predictions, Rows
from foldwise.score import Evaluation, metrics_for, score_split
from foldwise.split import partition, size_of

EQUAL, UNEQUAL = ["site"], ["ward", "age"]
NEW_ROWS = 1_500
OF_CLASSES = ["accuracy", "recall", "f1", "roc_auc", "brier"]
OF_NUMBERS = ["rmse", "mae", "r2"]


@dataclass(frozen=True)
class Scenario:
    learner: str
    rows: int = 500
    task: str = "classification"
    offset: float = 0  # of the log odds
    group_size: int = 1
    is_weighted: bool = False
    resampling: dict = field(default_factory=lambda: {"repeats": 5})


SCENARIOS = {
    "linear, 200 rows": Scenario("linear", rows=200),
    "linear, 13% positive": Scenario("linear", rows=1000, offset=-2.7),
    "tree of depth 2": Scenario("shallow"),
    "5 neighbours": Scenario("knn"),
    "tree of depth 2, one repeat": Scenario("shallow", resampling={"repeats": 1}),
    "weights": Scenario("linear", is_weighted=True),
    "100 groups of 6": Scenario("linear", rows=600, group_size=6),
    "one holdout": Scenario("linear", rows=1500, resampling={"scheme": "holdout", "repeats": 1}),
    "regression, linear": Scenario("linear", task="regression"),
    "regression, unpruned tree": Scenario("deep", task="regression"),
}


def draw(
    scenario: Scenario, n: int, random: np.random.Generator
) -> tuple[Floats, Rows, pd.DataFrame]:
    group = np.arange(n) // scenario.group_size
    count = group[-1] + 1
    X = random.normal(size=(n, 4))
    columns = {
        "site": random.choice(3, count, p=[0.55, 0.3, 0.15])[group],
        "ward": (random.random(n) < 0.3).astype(int),
        "age": (X[:, 0] > 0).astype(int),
    }
    roles, signal = {}, X @ [1.5, 1, 0.5, 0]
    if scenario.group_size > 1:
        roles["groups"] = group
        signal += 1.2 * random.normal(size=count)[group]
    if scenario.is_weighted:
        roles["weights"] = random.lognormal(0.3 * X[:, 1], 0.7)
    if scenario.task == "regression":
        y = signal + random.normal(size=n) * (1 + columns["ward"])
        return X, Rows("regression", y, roles=roles), pd.DataFrame(columns)
    chance = expit(signal * (1 - 0.6 * columns["ward"]) + scenario.offset)
    y = (random.random(n) < chance).astype(int)
    return X, Rows("classification", y, ("no", "yes"), 1, roles), pd.DataFrame(columns)


def predicted_means(learner: str, X: Floats, rows: Rows, X_new: Floats) -> Floats:
    if learner == "knn":
        return rows.y[KDTree(X).query(X_new, 5)[1]].mean(1)
    if learner != "linear":
        tree = DecisionTreeRegressor(max_depth=2 if learner == "shallow" else None, random_state=0)
        X, X_new = X.astype(np.float32), X_new.astype(np.float32)
        return tree.fit(X, rows.y, check_input=False).tree_.predict(X_new).ravel()
    X, X_new = (np.column_stack([np.ones(len(part)), part]) for part in (X, X_new))
    weights = np.ones(len(X)) if rows.weights is None else rows.weights
    slopes = np.zeros(X.shape[1])
    for _ in range(4 if rows.has_classes else 1):
        mean = expit(X @ slopes) if rows.has_classes else X @ slopes
        curvature = weights * (mean * (1 - mean) if rows.has_classes else 1)
        gradient = X.T @ (weights * (rows.y - mean)) - slopes
        slopes += np.linalg.solve((X.T * curvature) @ X + np.eye(len(slopes)), gradient)
    return expit(X_new @ slopes) if rows.has_classes else X_new @ slopes


def decided(rows: Rows, means: Floats) -> tuple[np.ndarray, Floats | None]:
    if not rows.has_classes:
        return means, None
    return (means > 0.5).astype(int), np.column_stack([1 - means, means])


def predict(scenario: Scenario, X: Floats, rows: Rows, repeats: list[Partition]) -> Predictions:
    parts = []
    for repeat, splits in enumerate(repeats):
        for fold in range(splits.n_folds):
            train, test = splits.train(fold), splits.test(fold)
            means = predicted_means(scenario.learner, X[train], rows.take(train), X[test])
            parts.append((np.full(len(test), repeat), np.full(len(test), fold), test, means))
    *places, means = map(np.concatenate, zip(*parts, strict=True))
    return Predictions(*places, *decided(rows, means), "prob" if rows.has_classes else None)


def one_data_set(scenario: Scenario, seed: list[int]) -> pd.DataFrame:
    """The table of subgroups, and each level's score on new rows."""
    random = np.random.default_rng(seed)
    X, rows, columns = draw(scenario, scenario.rows, random)
    resampling, comparison = Resampling(**scenario.resampling), Comparison()
    designs = designs_for(resampling, comparison, (), size_of(rows))
    # Five repeats pay for the halves. Fitting two saves time, and makes the estimates vary more.
    designs[0] = replace(designs[0], repeats=min(designs[0].repeats, 2))
    partitions = {
        design.name: [
            partition(rows, resampling, seed[-1], design, r) for r in range(design.repeats)
        ]
        for design in designs
    }
    metrics = metrics_for(OF_CLASSES if rows.has_classes else OF_NUMBERS, rows)
    evaluation = Evaluation(
        "data", rows, resampling, comparison, seed[-1], metrics, designs, partitions
    )
    predictions = {name: predict(scenario, X, rows, splits) for name, splits in partitions.items()}
    tables = [subgroup_table(evaluation, "m", predictions, columns[c]) for c in (EQUAL, UNEQUAL)]

    train = partitions[MAIN][0].train(0)
    X_new, new, columns = draw(scenario, NEW_ROWS, random)
    means = predicted_means(scenario.learner, X[train], rows.take(train), X_new)
    scores = {}
    for column, level in product(columns, range(2)):
        # Equal levels have the score of all the rows.
        chosen = np.flatnonzero((columns[column].to_numpy() == level) | (column in EQUAL))
        some, made = new.take(chosen), decided(new, means[chosen])
        for name, metric in metrics.items() if column in UNEQUAL or level == 0 else ():
            scores[name, column, level] = score_split(metric, some, *made)
    table = pd.concat(tables)
    keys = zip(table["metric"], table["column"], table["level"].astype(int), strict=True)
    on_new = [scores[name, column, level * (column in UNEQUAL)] for name, column, level in keys]
    return table.assign(on_new=on_new, data_set=seed[-1])


def study(scenario: Scenario, sets: int, seed: int) -> pd.DataFrame:
    """By metric: the worst level's coverage, the mean coverage, false flags and true ones."""
    table = pd.concat(one_data_set(scenario, [seed, number]) for number in range(sets))
    level = ["metric", "column", "level"]
    truth = table.groupby(level)["on_new"].transform("mean")
    table["holds"] = (table["lower"] <= truth) & (truth <= table["upper"])
    coverage = table.dropna(subset="lower").groupby(level, sort=False)["holds"].mean()

    def flagged(rows: pd.DataFrame) -> pd.Series:
        return rows.groupby(["metric", "data_set"])["worse"].any().groupby("metric").mean()

    return pd.DataFrame(
        {
            "worst_coverage": coverage.groupby("metric").min(),
            "mean_coverage": coverage.groupby("metric").mean(),
            "equal_flagged": flagged(table[table["column"].isin(EQUAL)]),
            "noisy_flagged": flagged(table[(table["column"] == "ward") & (table["level"] == "1")]),
            "with_interval": table.groupby("metric")["lower"].apply(lambda v: v.notna().mean()),
        }
    ).astype(float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="the scenarios whose name holds this")
    options = parser.parse_args()
    set_config(skip_parameter_validation=True)
    for name, scenario in SCENARIOS.items():
        if options.only in name:
            found = study(scenario, options.sets, options.seed)
            print(f"{name}\n{found.to_string(float_format='{:.1%}'.format)}\n", flush=True)


if __name__ == "__main__":
    main()
