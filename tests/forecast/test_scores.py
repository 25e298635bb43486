"""A backtest's figures agree with sktime's, and its advice is right where the truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from forecast import sktime_reference as reference
from forecast.backtests import Backtest, panel, untidy
from support import shared_file

from foldwise.compare.verdict.periods import by_period
from foldwise.score import METRICS
from foldwise.wording import NumberStyle

WEEKLY = {"series": "shop", "horizon": "3d", "season": "7d", "lags": ["3d", "7d"]}


@pytest.mark.parametrize("name", ["bike", "panel"])
def test_windows_naive_forecasts_and_mase_equal_sktimes(name, tmp_path):
    frame = panel() if name == "panel" else reference.bike(shared_file("bike-day.csv"))
    frame = frame.sample(frac=1, random_state=0).reset_index(drop=True)
    horizon, window = (f"{days}d" for days in reference.HORIZON_AND_WINDOW[name])
    resampling = {"folds": reference.FOLDS, "period": f"{reference.PERIOD}d", "window": window}
    forecast = {"series": "shop", "horizon": horizon, "season": f"{reference.SEASON}d"}
    test = Backtest(tmp_path, frame, forecast, resampling=resampling)
    scores = test.tables()["scores"].query("metric == 'mase'").set_index(["model", "fold"])["value"]

    expected = json.loads(reference.FIGURES.read_text())[name]
    assert len(expected) == test.split.n_folds
    for fold, figures in enumerate(expected):
        for part, rows in (("train", test.split.train(fold)), ("test", test.split.test(fold))):
            assert set(rows) == set(np.flatnonzero(frame["day"].between(*figures[part])))
        days = frame["day"][test.split.test(fold)].to_numpy()
        for model in ("naive", "seasonal_naive"):
            sums = pd.Series(test.fit(model, fold).predicted).groupby(days).sum()
            assert sums.tolist() == pytest.approx(figures[model]["sums"], rel=1e-12)
            assert scores[model, fold] == pytest.approx(figures[model]["mase"], rel=1e-12)


def test_mase_leaves_out_a_series_that_has_no_scale(tmp_path):
    frame = untidy(panel())
    test = Backtest(tmp_path, frame, WEEKLY | {"season": None}, resampling={"folds": 3})
    tables, fold = test.tables(), 1  # shop 0 opens in this period
    trained = frame.loc[test.split.train(fold)].sort_values("day")
    scales = trained.groupby("shop")["sales"].agg(lambda sales: sales.diff().abs().mean())
    tested = frame.loc[test.split.test(fold)]
    scaled = abs(tested["sales"] - test.fit("linear", fold).predicted) / tested["shop"].map(scales)
    own = "model == 'linear' and metric == 'mase'"
    assert scaled.hasnans
    assert tables["scores"].query(own)["value"].iloc[fold] == pytest.approx(scaled.mean())
    assert "left out" in tables["metrics"].query(own)["note"].item()


def test_a_model_that_knows_the_offers_beats_the_best_naive_forecast(tmp_path):
    resampling = {"folds": 6, "period": "14d"}
    tables = Backtest(tmp_path, panel(6, 400), WEEKLY, resampling=resampling).tables()
    advice = tables["advice"].loc[0, ["model", "evidence", "yardstick"]].tolist()
    assert advice == ["linear", "clear", "seasonal_naive"]
    text = " ".join(tables["verdicts"]["text"])
    assert "for repeating the latest known season (seasonal_naive)" in text
    assert "linear is ahead of seasonal_naive in" in text


@pytest.mark.parametrize("seed", range(4))
def test_nothing_beats_naive_on_random_walks(tmp_path, seed):
    frame, random = panel(1 + 7 * (seed % 2), 200), np.random.default_rng(seed)
    steps = random.normal(size=(200, 1)) + random.normal(size=(200, frame["shop"].nunique()))
    frame["sales"] = steps.cumsum(axis=0).ravel()
    tables = Backtest(tmp_path, frame, WEEKLY).tables()
    assert tables["advice"].loc[0, ["evidence", "yardstick"]].tolist() == ["none", "naive"]
    assert tables["verdicts"]["text"][0].endswith("Use naive.")


@pytest.mark.parametrize(
    ("own", "other", "words"),
    [
        ([1, 2, 3, 4, 5, 9], [6] * 6, "in 5 of 6 periods, but not in the latest. It has been "
         "getting worse: its MAE is 2 in the first 3 periods and 6 in the last 3."),
        ([1, 2, 3, 4, 5], [2, 3, 4, 5, 6], "getting worse, and so has naive"),
        ([5, 4, 3, 2, 1], [6] * 5, "in 5 of 5 periods. It is not shown to be getting worse"),
        ([1, np.nan, 3], [2, 2, 4], "in 2 of 2 periods. These are too few"),
    ],
)  # fmt: skip
def test_the_sentences_on_periods(own, other, words):
    scores = np.array([own, other], float)
    assert words in " ".join(
        by_period(("m", "naive"), scores, METRICS["mae"], "MAE", NumberStyle(0))
    )
