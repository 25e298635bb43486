"""What a careful user writes without foldwise: peer.py MODE DATA [ARGUMENT ...]."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    cross_val_predict,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

LEARNERS = {
    "tree": DecisionTreeClassifier(random_state=0),
    "knn": KNeighborsClassifier(),
    "naive_bayes": GaussianNB(),
    "linear": LogisticRegression(max_iter=1000),
    "forest": RandomForestClassifier(random_state=0),
    "boosting": HistGradientBoostingClassifier(random_state=0),
}
SCORING = ["accuracy", "balanced_accuracy", "f1", "roc_auc", "neg_log_loss"]


def read(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    if path.suffix == ".arff":
        content = arff.loads(path.read_text())
        frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    elif path.suffix == ".csv":
        frame = pd.read_csv(path)
    else:
        frame = pd.read_csv(path, header=None, skipinitialspace=True, na_values="?")
    X, y = frame.iloc[:, :-1].rename(columns=str), frame.iloc[:, -1]
    return X, y.to_numpy() if y.dtype.kind == "f" else pd.factorize(y)[0]


def with_categories(X: pd.DataFrame) -> pd.DataFrame:
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))


def cross_validated(model: Any, X: pd.DataFrame, y: np.ndarray, repeats: int) -> None:
    splits = RepeatedStratifiedKFold(n_splits=10, n_repeats=repeats, random_state=0)
    cross_validate(model, X, y, cv=splits, scoring=SCORING, n_jobs=2, error_score="raise")


def pipeline(name: str, X: pd.DataFrame) -> Pipeline:
    if name == "baseline":
        return make_pipeline(DummyClassifier())
    scaler = [StandardScaler()] if name in ("knn", "linear") else []
    numbers = make_pipeline(SimpleImputer(), *scaler)
    numeric = list(X.select_dtypes("number"))
    if len(numeric) == X.shape[1]:
        return make_pipeline(numbers, LEARNERS[name])
    categories = make_pipeline(
        SimpleImputer(strategy="most_frequent"),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    encode = make_column_transformer((numbers, numeric), remainder=categories)
    return make_pipeline(encode, LEARNERS[name])


def loop(data: str, models: str, repeats: str = "1") -> None:
    """`data` is a table, or a folder of them."""
    for path in sorted(Path(data).glob("*")) or [Path(data)]:
        X, y = read(path)
        for name in models.split(","):
            cross_validated(pipeline(name, X), X, y, int(repeats))


def native(data: str) -> None:
    """The boosters take categories and missing values as they are."""
    from lightgbm import LGBMClassifier

    X, y = read(Path(data))
    for booster in (LEARNERS["boosting"], LGBMClassifier(n_jobs=1, verbose=-1)):
        cross_validated(booster, with_categories(X), y, repeats=10)
    cross_validated(pipeline("linear", X), X, y, repeats=10)


def grids(data: str, searches: str) -> None:
    """`searches` is JSON: a grid for each learner."""
    X, y = read(Path(data))
    for name, grid in json.loads(searches).items():
        model = pipeline(name, X)
        grid = {f"{model.steps[-1][0]}__{key}": values for key, values in grid.items()}
        cross_validated(GridSearchCV(model, grid, cv=3, error_score="raise"), X, y, repeats=1)


def loo(data: str, models: str) -> None:
    X, y = read(Path(data))
    for model in (pipeline(name, X) for name in models.split(",")):
        cross_val_predict(model, X, y, cv=LeaveOneOut(), method="predict_proba", n_jobs=2)


def bare(data: str, models: str) -> None:
    """Print the seconds that the learners alone take."""
    X, y = read(Path(data))
    splits = RepeatedStratifiedKFold(n_splits=10, n_repeats=1, random_state=0)
    seconds = 0.0
    for model in (pipeline(name, X) for name in models.split(",")):
        for train, test in splits.split(X, y):
            encoded = model[:-1].fit_transform(X.iloc[train]), model[:-1].transform(X.iloc[test])
            started = time.perf_counter()
            model[-1].fit(encoded[0], y[train]).predict_proba(encoded[1])
            seconds += time.perf_counter() - started
    print(seconds)


MODES = {mode.__name__: mode for mode in (loop, native, grids, loo, bare)}

if __name__ == "__main__":
    MODES[sys.argv[1]](*sys.argv[2:])
