"""Nested tuning of LightGBM as one writes it with Optuna: optuna_peer.py PREDICTIONS DATA ...

It has the search space, trials, inner folds and metric of `tune: default`, and takes the outer
folds from foldwise's predictions. Its last line is JSON: the mean score on each table.
"""

import json
import sys
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier, LGBMRegressor
from peer import read, with_categories
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score

TRIALS, INNER_FOLDS = 20, 3


def tuned_score(X: pd.DataFrame, y: np.ndarray, is_test: np.ndarray, seed: int) -> float:
    learner, splitter, scoring = LGBMClassifier, StratifiedKFold, "accuracy"
    if y.dtype.kind == "f":
        learner, splitter, scoring = LGBMRegressor, KFold, "neg_root_mean_squared_error"
    fixed = {"subsample_freq": 1, "n_jobs": 1, "verbose": -1, "random_state": seed}
    training, inner = (
        (X[~is_test], y[~is_test]),
        splitter(INNER_FOLDS, shuffle=True, random_state=0),
    )
    largest_leaf = min(len(training[1]) * (INNER_FOLDS - 1) // INNER_FOLDS // 10, 100)

    def objective(trial: optuna.Trial) -> float:
        model = learner(
            n_estimators=trial.suggest_int("n_estimators", 10, 1000, log=True),
            learning_rate=trial.suggest_float("learning_rate", 0.05, 0.3, log=True),
            num_leaves=trial.suggest_int("num_leaves", 3, 64, log=True),
            min_child_samples=trial.suggest_int("min_child_samples", 2, largest_leaf, log=True),
            colsample_bytree=trial.suggest_float("colsample_bytree", 0.3, 1),
            subsample=trial.suggest_float("subsample", 0.5, 1),
            reg_lambda=trial.suggest_float("reg_lambda", 0.01, 30, log=True),
            **fixed,
        )
        return cross_val_score(model, *training, cv=inner, scoring=scoring).mean()

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=TRIALS)
    best = learner(**study.best_params, **fixed).fit(*training)
    return abs(get_scorer(scoring)(best, X[is_test], y[is_test]))


def main(predictions: str, *tables: str) -> None:
    names, work = [], []
    for path in map(Path, tables):
        X, y = read(path)
        stored = pd.read_parquet(Path(predictions, path.stem, "lightgbm.parquet"))
        folds = stored.sort_values("row")["fold"].to_numpy()
        for fold in np.unique(folds):
            names.append(path.stem)
            work.append(delayed(tuned_score)(with_categories(X), y, folds == fold, int(fold)))
    scores = pd.Series(Parallel(n_jobs=2)(work), names)
    print(json.dumps(scores.groupby(level=0).mean().to_dict()))


if __name__ == "__main__":
    main(*sys.argv[1:])
