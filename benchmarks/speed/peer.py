"""What a careful user writes without foldwise: peer.py MODE DATA MODELS [REPEATS]."""

import sys
import time
from pathlib import Path

import arff
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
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
    else:
        frame = pd.read_csv(path, header=None, skipinitialspace=True, na_values="?")
    return frame.iloc[:, :-1].rename(columns=str), pd.factorize(frame.iloc[:, -1])[0]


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


def main(mode: str, data: str, models: str, repeats: str = "1") -> None:
    X, y = read(Path(data))
    splits = RepeatedStratifiedKFold(n_splits=10, n_repeats=int(repeats), random_state=0)
    bare_seconds = 0.0
    for model in (pipeline(name, X) for name in models.split(",")):
        if mode == "loop":
            cross_validate(model, X, y, cv=splits, scoring=SCORING, n_jobs=2, error_score="raise")
        elif mode == "loo":
            cross_val_predict(model, X, y, cv=LeaveOneOut(), method="predict_proba", n_jobs=2)
        else:
            for train, test in splits.split(X, y):
                encoded = (
                    model[:-1].fit_transform(X.iloc[train]),
                    model[:-1].transform(X.iloc[test]),
                )
                started = time.perf_counter()
                model[-1].fit(encoded[0], y[train]).predict_proba(encoded[1])
                bare_seconds += time.perf_counter() - started
    print(bare_seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
