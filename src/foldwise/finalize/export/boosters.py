"""Our boosters as the libraries' own scikit-learn classes, with the same trees."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from foldwise.finalize.export.blocks import function, method
from foldwise.finalize.export.columns import UNSEEN_CODE
from foldwise.learners.boosters.base import Booster
from foldwise.learners.boosters.catboost import CatBoost
from foldwise.read.raw import unique_names

_REFUSED_BY_XGBOOST = str.maketrans("[]<", "()_")


def library_estimator(booster: Booster) -> tuple[list[Any], Any]:
    """The steps from the matrix to a frame that the library takes, and its estimator."""
    features = booster.features_
    names = unique_names([feature.name.translate(_REFUSED_BY_XGBOOST) for feature in features])
    categories = [name for name, f in zip(names, features, strict=True) if f.levels is not None]
    steps = [function(pd.DataFrame, columns=names)]
    if categories and isinstance(booster, CatBoost):
        steps.append(method("fillna", dict.fromkeys(categories, UNSEEN_CODE)))
        steps.append(method("astype", dict.fromkeys(categories, "int64")))
    elif categories:
        steps.append(method("replace", dict.fromkeys(categories, UNSEEN_CODE), np.nan))
    trees = booster.__getstate__()["saved_model_"]
    n_classes = len(getattr(booster, "classes_", ()))
    return steps, _ESTIMATORS[booster.library](booster, trees, names, n_classes)


def has_default_objective(booster: Booster) -> bool:
    return not booster.options.keys() & {"objective", "loss_function"}


def _lightgbm(booster: Booster, trees: bytes, names: Sequence[str], n_classes: int) -> Any:
    import lightgbm

    whole = lightgbm.Booster(model_str=trees.decode())
    model = lightgbm.Booster(model_str=whole.model_to_string(booster.n_rounds_))
    params: dict[str, Any] = {"n_estimators": 1, "n_jobs": 1, "verbosity": -1}
    if model.num_model_per_iteration() > 1:
        params |= {"objective": "multiclass", "num_class": n_classes}
    # These classes cannot load trees. A fit on a few rows sets up all else, in any version.
    y = np.arange(max(n_classes, 2))
    estimator = (lightgbm.LGBMClassifier if n_classes else lightgbm.LGBMRegressor)(**params)
    estimator.fit(np.zeros((len(y), len(names))), y)
    estimator._Booster = model
    return estimator.set_params(n_estimators=booster.n_rounds_, **booster.options)


def _xgboost(booster: Booster, trees: bytes, names: Sequence[str], n_classes: int) -> Any:
    import xgboost

    model = xgboost.Booster(model_file=bytearray(trees))
    if model.num_boosted_rounds() > booster.n_rounds_ and booster.keeps_earlier_rounds:
        model = model[: booster.n_rounds_]
    model.feature_names = list(names)
    estimator = (xgboost.XGBClassifier if n_classes else xgboost.XGBRegressor)(n_jobs=1)
    estimator.load_model(model.save_raw("ubj"))
    return estimator


def _catboost(booster: Booster, trees: bytes, names: Sequence[str], n_classes: int) -> Any:
    """The regressor gives raw values. A link function is left to the target's transform."""
    import catboost

    estimator = (catboost.CatBoostClassifier if n_classes else catboost.CatBoostRegressor)()
    estimator.load_model(blob=trees)
    if estimator.tree_count_ > booster.n_rounds_:
        estimator.shrink(booster.n_rounds_)
    estimator.set_feature_names(list(names))
    if not n_classes:  # by this, it would apply some links and not others
        estimator._init_params.pop("loss_function", None)
    return estimator


_ESTIMATORS = {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}
