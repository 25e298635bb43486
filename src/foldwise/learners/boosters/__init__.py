"""LightGBM, XGBoost and CatBoost on the encoded matrix. Each library is imported on first use."""

from foldwise.learners.boosters.base import Booster, Examples
from foldwise.learners.boosters.catboost import CatBoost
from foldwise.learners.boosters.lightgbm import LightGBM
from foldwise.learners.boosters.resources import confine_boosters
from foldwise.learners.boosters.xgboost import XGBoost

__all__ = ["Booster", "CatBoost", "Examples", "LightGBM", "XGBoost", "confine_boosters"]
