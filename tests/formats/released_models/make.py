"""Saves a model of every kind, with its predictions. Run a release on it, in an empty folder:

python make.py 0396980.tar.xz
"""

import json
import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from sklearn.cluster import Birch
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise
from foldwise.learners import NaiveBayes, Ripper
from foldwise.steps import InfoGainRanking

FEW_TREES = {"n_estimators": 4}
STOPPED = {"n_estimators": 6, "early_stopping_rounds": 2}
NETWORK = {"n_components": 2, "max_iter": 10}

CLASSIFIERS = {
    "rules": {"steps": ["standardize"]},
    "one_rule": {"steps": [{"chi2": {"k": 2}}]},
    "pruned_tree": {"steps": [{"info_gain": {"k": 3}}], "missing_indicators": True},
    "naive_bayes": {"steps": [{"wrapper": {"k": 2}}], "threshold": {"metric": "f1"}},
    "lvq": {"steps": ["wilson", {"neural_features": NETWORK}]},
    "svm": {"calibrate": "sigmoid", "steps": [{"autoencoder": NETWORK}]},
    "tree": {"calibrate": "isotonic", "threshold": 0.3, "drop": ["width"]},
    "knn": {"steps": ["minmax", "pca"], "tune": {"grid": {"n_neighbors": [3, 7]}}},
    "linear": {"input": "sparse", "steps": ["cfs"]},
    "boosting": {"input": "frame", "params": {"max_iter": 3, "min_samples_leaf": 5}},
    "lightgbm": {"params": STOPPED | {"min_child_samples": 5}},
    "xgboost": {"params": FEW_TREES},
    "catboost": {"params": FEW_TREES | {"depth": 2}},
    "select": {"params": {"models": ["rules", "one_rule"]}},
    "columns": make_pipeline(
        make_column_transformer((OneHotEncoder(), ["soil"]), ("passthrough", ["height"])),
        LogisticRegression(),
    ),
}
REGRESSORS = {
    "model_tree": {"steps": [{"correlation": {"k": 3}}]},
    "linear": {"target_transform": "log"},
    "svm": {"target_transform": "standardize", "drop": ["notes"]},
    "xgboost": {"params": STOPPED, "drop": ["notes"]},
    "words": {
        "learner": "linear",
        "features": ["notes"],
        "steps": ["sklearn.feature_extraction.text.TfidfVectorizer"],
    },
    "vectorizer": {
        "learner": make_pipeline(TfidfVectorizer(), sklearn.linear_model.Ridge()),
        "features": ["notes"],
    },
}
OBJECTS = {
    "own": make_pipeline(InfoGainRanking(k=1), Ripper()),
    "pickled": make_pipeline(Birch(n_clusters=None, threshold=1.5), NaiveBayes()),  # skops cannot
    "linear": {},
}


def plants(n, seed):
    random = np.random.default_rng(seed)
    height, width, noise = random.normal(size=(3, n)).round(2)
    soil = random.choice(["clay", "loam", "sand"], n)
    growth = height + (soil == "loam") + width / 2 + noise / 2
    return pd.DataFrame(
        {
            "height": height,
            "width": np.where(random.random(n) < 0.1, np.nan, width),
            "light": random.normal(size=n).round(2),
            "soil": soil,
            "notes": np.where(growth + noise > 0, "green and tall", "dry and pale"),
            "thrives": np.where(growth > 0.5, "yes", "no"),
            "crop": np.exp(growth / 2).round(3),
        }
    )


def save(out, new, *data, **options):
    results = foldwise.evaluate(
        *data, out=out, cores=1, finalize="all", keep_models=True, **options
    )
    assert results.final_models["path"].notna().all(), results.final_models
    assert len(results.final_models) == len(options["models"]) + 1, results.models
    new.to_csv(f"{out}/new.csv", index=False)
    matrix = np.load(f"{out}/models/data/training_data.npz")["X"][:12]
    expected = {}
    for name in results.final_models["model"]:
        expected[name] = {"final": results.final_model(name).predict_table(new).to_dict("list")}
        fold = results.fold_models(name)[0]
        if out != "numbers" or "drop" in REGRESSORS.get(name, {}):  # the others need the text
            rows = new if isinstance(fold, sklearn.base.BaseEstimator) else matrix
            expected[name]["fold"] = fold.predict(rows).tolist()
    Path(f"{out}/expected.json").write_text(json.dumps(expected))
    archive = shutil.ignore_patterns("work", "logs", "plots", "report*", "predictions", ".*")
    shutil.copytree(out, f"kept/{out}", ignore=archive)


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    table, new = plants(80, 0), plants(12, 1).drop(columns=["thrives", "crop"])
    few = {"folds": 2, "repeats": 1}
    classes, numbers = table.drop(columns=["crop", "notes"]), table.drop(columns="thrives")
    save("classes", new, classes, "thrives", models=CLASSIFIERS, **few)
    intervals = {"text": ["notes"], "prediction_interval": 0.8}
    save("numbers", new, numbers, "crop", models=REGRESSORS, **few, **intervals)
    sklearn.set_config(assume_finite=True)  # travels in the objects' pickles
    columns = ["height", "light"]
    save("given", new[columns], table[columns], table["thrives"], models=OBJECTS, cv=2)
    with tarfile.open(sys.argv[1], "w:xz") as archive:
        archive.add("kept", ".", filter=without_owner)
