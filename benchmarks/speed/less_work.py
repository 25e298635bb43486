"""The cases in which foldwise wins by doing less: tuning, fewer repeats and a small fixed cost."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from contenders import DATA, HERE, Lines, config, ours, peer, ratio
from measure import cold_run, measure, side_by_side

SIZES = [20, 40, 60, 80, 100]
GRIDS = {
    "knn": {"n_neighbors": list(range(1, 30, 2))},
    "forest": {"n_estimators": SIZES, "max_features": ["sqrt", 0.3]},
    "boosting": {"max_iter": SIZES, "learning_rate": [0.03, 0.1]},
}
TUNED_TABLES = [DATA / f"{name}.arff" for name in ("credit-g", "diabetes", "vehicle", "housing")]


def grids(folder: Path, runs: int) -> Lines:
    data = DATA / "credit-g.arff"
    models = {name: {"tune": {"grid": grid}} for name, grid in GRIDS.items()}
    found = side_by_side(
        runs,
        ours(config(data, models, repeats=1), folder),
        peer(folder, "grids", data, json.dumps(GRIDS)),
    )
    yield (
        "credit-g; grids of 15 knn, 5 × 2 forests and 5 × 2 boosters; 1×10",
        "`cross_validate(GridSearchCV)`",
        ratio(*found),
    )


def tuned(folder: Path, runs: int) -> Lines:
    settings = {
        "datasets": {path.stem: {"path": str(path)} for path in TUNED_TABLES},
        "models": {"lightgbm": {"tune": "default"}},
        "resampling": {"folds": 5, "repeats": 1},
    }
    theirs: dict[str, float] = {}

    def loop() -> float:
        predictions = folder / "results" / "predictions"
        cost = measure(
            [sys.executable, HERE / "optuna_peer.py", predictions, *TUNED_TABLES], folder
        )
        theirs.update(json.loads(cost.output.splitlines()[-1]))
        return cost.seconds

    found = side_by_side(runs, ours(settings, folder), loop)
    yield "four tables; lightgbm, `tune: default`; 1×5", "a loop of Optuna", ratio(*found)
    primary = "model == 'lightgbm' and metric in ('accuracy', 'rmse')"
    for row in _table(folder, "metrics").query(primary).itertuples():
        yield (
            f"the same: {row.metric} on {row.dataset}",
            "the loop's score",
            f"{row.estimate:.3f} ({row.lower:.3f} to {row.upper:.3f}) "
            f"against {theirs[row.dataset]:.3f}",
        )


def native(folder: Path, runs: int) -> Lines:
    data, models = (
        DATA / "adult.data",
        {"boosting": {"input": "frame"}, "lightgbm": {}, "linear": {}},
    )
    automatic = ours(config(data, models, "V15", repeats="auto"), folder)
    found = side_by_side(runs, automatic, peer(folder, "native", data))
    yield (
        "adult; boosting with `input: frame`, lightgbm, linear; `repeats: auto`",
        "the loop on 10×10",
        ratio(*found),
    )
    few = _findings(folder)
    cold_run(config(data, models, "V15", repeats=10), folder)
    agrees = few == _findings(folder)
    others = "".join(f"; not {a} against {b}" for a, b in agrees.index[~agrees])
    yield (
        "the same: which model of a pair is better, if any",
        "foldwise's own 10×10",
        f"{agrees.sum()} of {len(agrees)} agree{others}",
    )


def many(folder: Path, runs: int) -> Lines:
    tables, models = folder / "tables", "tree,knn,linear"
    tables.mkdir()
    for seed in range(30):
        _generated(200, 10, seed).to_csv(tables / f"table{seed}.csv", index=False)
    found = side_by_side(
        runs,
        ours(config(tables / "*.csv", models, "y", repeats=1), folder),
        peer(folder, "loop", tables, models),
    )
    yield "30 tables of 200 × 10; tree, knn, linear; 1×10", "the loop", ratio(*found)


def wide(folder: Path, runs: int) -> Lines:
    contenders = []
    for n_columns in (2_000, 20_000):  # the wider last, so that its model remains
        path = folder / f"{n_columns}.csv"
        _generated(200, n_columns, seed=0).round(4).to_csv(path, index=False)
        contenders.append(
            ours(config(path, "linear", "y", repeats=1) | {"finalize": "all"}, folder)
        )
    narrow, widest = side_by_side(runs, *contenders)
    yield "200 × 20,000; linear; 1×10", "2,000 columns", ratio(widest, narrow)
    [saved] = (folder / "results" / "models").rglob("linear.skops")
    yield "the same: the saved model", "", f"{saved.stat().st_size / 1e6:.1f} MB"


def _generated(n_rows: int, n_columns: int, seed: int) -> pd.DataFrame:
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n_rows, n_columns))
    y = np.where(X[:, :5].sum(axis=1) + 2 * generator.normal(size=n_rows) > 0, "yes", "no")
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def _table(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_parquet(folder / "results" / "tables" / f"{name}.parquet")


def _findings(folder: Path) -> pd.Series:
    """For each pair, on the primary metric: the winner, if there is one."""
    pairs = _table(folder, "comparisons").query("metric == 'accuracy'")
    names = [tuple(sorted(pair)) for pair in zip(pairs["model_a"], pairs["model_b"], strict=True)]
    return pairs["winner"].fillna("").set_axis(pd.MultiIndex.from_tuples(names)).sort_index()
