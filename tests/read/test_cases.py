"""Files that were misread in silence, against what scikit-learn gets from the right reading."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

from foldwise.checks import run_checks
from foldwise.config.dataset import DatasetConfig
from foldwise.config.designs import MAIN, Design
from foldwise.config.resampling import Resampling
from foldwise.read import read_dataset
from foldwise.split import partition


def case(file, target, hint=None, **config):
    path = Path(__file__).parent / "cases" / file
    data = read_dataset("d", DatasetConfig(path=str(path), target=target, **config), hint)
    splits = [partition(data.rows, Resampling(), 0, Design(MAIN, 1), 0)]
    checks = [*data.checks, *run_checks(data, Resampling(), splits)]
    return data, {check.check: check.message for check in checks if check.level == "warning"}


def rmse(data):
    columns = [
        values[:, None] == np.arange(len(feature.levels))
        if feature.levels
        else np.where(np.isnan(values), np.nanmedian(values), values)
        for feature, values in zip(data.features, data.X.T, strict=True)
    ]
    folds = KFold(3, shuffle=True, random_state=0)
    predicted = cross_val_predict(
        LinearRegression(), np.column_stack(columns), data.rows.y, cv=folds
    )
    return np.sqrt(np.mean((predicted - data.rows.y) ** 2))


def test_compact_dates():
    data, warnings = case("compact-date.csv", "price")
    assert rmse(data) == pytest.approx(5, rel=0.1) and list(warnings) == ["undeclared_time"]
    assert case("compact-date.csv", "price", time="date")[0].rows.times is not None


def test_a_code_for_missing():
    [message] = case("sentinel.csv", "bp")[1].values()
    assert "'bmi', -999 " in message and "read.missing" in message
    data, warnings = case("sentinel.csv", "bp", read={"missing": -999})
    assert rmse(data) == pytest.approx(3.71, rel=0.1) and not warnings


def test_na_as_a_level():
    [message] = case("na-level.csv", "price")[1].values()
    assert "'garage'" in message and "not_missing" in message
    data, warnings = case("na-level.csv", "price", read={"not_missing": "NA"})
    assert rmse(data) == pytest.approx(5.14, rel=0.1) and not warnings


def test_three_headers():
    data, warnings = case("three-headers.tab", "ill")
    assert (data.X.shape, data.rows.classes) == ((120, 3), ("no", "yes"))
    assert list(warnings) == ["positive"]


def test_ones_are_common():
    data, warnings = case("ones-are-common.csv", "disease")
    assert data.rows.positive == 0 and "`positive`" in warnings["positive"]


def test_counts():
    assert case("counts.csv", "visits", "regression")[0].rows.task == "regression"
