"""Lags, naive forecasts and splits follow the times, and nothing sees inside the horizon."""

import numpy as np
import pandas as pd
import pytest
from forecast.backtests import Backtest, panel, untidy
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import TimeSeriesSplit

from foldwise.checks import run_checks
from foldwise.config.dataset import ReadOptions
from foldwise.config.designs import CURVE, Design
from foldwise.config.run import Config
from foldwise.errors import InputError
from foldwise.finalize.storage import load_estimator, save_estimator
from foldwise.fit import Inputs, check_gap, fit_final
from foldwise.read.model_data import read_to_predict
from foldwise.roles import prediction_array
from foldwise.split import inner_splits, partition

WEEKLY = {"series": "shop", "horizon": "3d", "season": "7d", "lags": ["3d", "7d"]}
DAY = pd.Timedelta(days=1)


def naive(test, name="naive"):
    return test.dataset.rows.roles[prediction_array(name)]


@pytest.mark.parametrize("seed", range(3))
def test_no_prediction_changes_with_a_target_inside_its_horizon(tmp_path, seed):
    pytest.importorskip("lightgbm")
    random = np.random.default_rng(seed)
    frame = untidy(panel(seed=seed), seed)
    frame["day"] += pd.to_timedelta(random.integers(20, size=len(frame)) * (seed == 1), "h")
    stopped = {"n_estimators": 8, "early_stopping_rounds": 2, "min_child_samples": 5}
    models = {
        "lightgbm": {"params": stopped, "tune": {"grid": {"num_leaves": [2, 6]}, "folds": 2}},
        "knn": {"tune": {"grid": {"n_neighbors": [1, 3]}, "metric": "mase", "folds": 2}},
    }
    resampling = {"folds": 3, "period": "6d", "window": [None, "80d", None][seed]}
    settings = {"resampling": resampling, "prediction_interval": 0.8}
    before = Backtest(tmp_path, frame, WEEKLY, models, **settings)
    fold = seed % 3
    tested = frame["day"][before.split.test(fold)]
    t = tested.min() if seed else tested.max()
    is_hidden = frame["day"] > t - 3 * DAY
    changed = frame.assign(sales=frame["sales"] + is_hidden * random.normal(500, 99, len(frame)))
    after = Backtest(tmp_path, changed, WEEKLY, models, **settings)

    at_t = (tested == t).to_numpy()
    for model in before.config.models:
        one, other = before.fit(model, fold), after.fit(model, fold)
        for values in ("predicted", "lower", "upper"):
            pair = [fit.columns.get(values, fit.predicted) for fit in (one, other)]
            np.testing.assert_array_equal(pair[0][at_t], pair[1][at_t], err_msg=model)
        assert "lower" in one.columns
    if seed:  # later rows may know the change, which shows that it can reach a prediction
        assert (before.fit("naive", fold).predicted != after.fit("naive", fold).predicted).any()


def test_every_split_trains_up_to_the_horizon_and_no_further(tmp_path):
    frame = untidy(panel())
    test, days = Backtest(tmp_path, frame, WEEKLY, resampling={"folds": 4}), frame["day"]
    for fold in range(4):
        train = test.split.train(fold)
        cutoff = days[test.split.test(fold)].min() - 3 * DAY
        assert train.tolist() == np.flatnonzero(days <= cutoff).tolist()
        for inner, held_out in inner_splits(test.dataset.rows.take(train), test.resampling, 3, 0):
            assert days[train[inner]].max() <= days[train[held_out]].min() - 3 * DAY


def test_lookups_go_by_time_within_a_series(tmp_path):
    frame = untidy(panel())
    test = Backtest(tmp_path, frame, WEEKLY)
    sales = frame.set_index(["shop", "day"])["sales"]

    def before(days):
        return sales.reindex(list(zip(frame["shop"], frame["day"] - days * DAY, strict=True)))

    for days in (3, 7):
        np.testing.assert_array_equal(test.dataset.frame[f"sales:lag_{days}d"], before(days))
    latest = np.column_stack([before(days) for days in range(3, 20)])
    np.testing.assert_array_equal(naive(test), pd.DataFrame(latest).bfill(axis=1)[0])
    seasons = np.column_stack([*(before(days) for days in (7, 14, 21, 28)), naive(test)])
    expected = pd.DataFrame(seasons).bfill(axis=1)[0]
    np.testing.assert_array_equal(naive(test, "seasonal_naive"), expected)
    assert [f.name for f in test.dataset.features] == [
        "shop",
        "offer",
        "sales:lag_3d",
        "sales:lag_7d",
    ]


@pytest.mark.parametrize(
    ("times", "horizon", "season"),
    [
        (pd.date_range("2019-01-01", periods=60, freq="MS"), "2mo", "1y"),
        (pd.date_range("2019-01-31", periods=60, freq="ME"), "2 months", "12mo"),
        (np.arange(60) * 0.1, 0.2, 1.2),
        (pd.date_range("2019-01-01", periods=60).strftime("%Y%m%d").astype(int), "2d", "12d"),
    ],
)
def test_months_and_numbers_as_time(tmp_path, times, horizon, season):
    frame = pd.DataFrame({"day": times, "sales": np.arange(60.0) ** 2})
    forecast = {"horizon": horizon, "season": season, "lags": horizon}
    resampling = {"folds": 3, "period": horizon, "window": season}
    test = Backtest(tmp_path, frame, forecast, resampling=resampling)
    np.testing.assert_array_equal(test.dataset.X[:, 0], frame["sales"].shift(2))
    np.testing.assert_array_equal(naive(test, "seasonal_naive")[12:], frame["sales"][:-12])
    expected = TimeSeriesSplit(3, max_train_size=12, test_size=2, gap=1).split(frame)
    for fold, (train, tested) in enumerate(expected):
        assert test.split.train(fold).tolist() == train.tolist()
        assert test.split.test(fold).tolist() == tested.tolist()


def test_a_horizon_longer_than_the_season_goes_back_further(tmp_path):
    frame = panel(n_shops=1)
    test = Backtest(tmp_path, frame, {"horizon": "10d", "season": "7d"})
    np.testing.assert_array_equal(naive(test, "seasonal_naive")[14:], frame["sales"][:-14])


def test_periods_pass_over_a_stretch_without_rows(tmp_path):
    frame = panel(n_shops=1).drop(range(95, 115)).reset_index(drop=True)
    split = Backtest(tmp_path, frame, None, resampling={"folds": 3, "period": "5d"}).split
    assert [split.test(fold).tolist() for fold in range(3)] == np.arange(85, 100).reshape(
        3, 5
    ).tolist()


def test_the_final_model_and_the_learning_curve_keep_the_window(tmp_path):
    frame = panel(n_shops=1)
    test = Backtest(tmp_path, frame, None, resampling={"folds": 3, "window": "20d"})
    final = fit_final(test.config.models["baseline"], test.problem)
    assert final.predict(test.dataset.X[:1]) == pytest.approx(frame["sales"][-20:].mean())
    thinned = partition(test.dataset.rows, test.resampling, 0, Design(CURVE, 1, fraction=0.5), 0)
    for fold in range(3):
        assert set(thinned.train(fold)) < set(test.split.train(fold))


def test_a_linear_model_gets_the_latest_value_for_a_missing_lag(tmp_path):
    test = Backtest(tmp_path, untidy(panel()), WEEKLY, resampling={"folds": 3})
    table, latest = test.dataset.frame, pd.Series(naive(test))
    X = table.filter(like="lag").apply(lambda lag: lag.fillna(latest))
    X = X.join(pd.get_dummies(table[["shop", "offer"]]))
    train, tested = test.split.train(2), test.split.test(2)
    train = train[latest[train].notna()]
    expected = LinearRegression().fit(X.loc[train], table["sales"][train]).predict(X.loc[tested])
    assert table["sales:lag_7d"][tested].hasnans
    np.testing.assert_allclose(test.fit("linear", 2).predicted, expected)


@pytest.mark.parametrize("model", ["naive", "seasonal_naive", "planner"])
def test_a_saved_model_without_features_predicts_the_next_rows(tmp_path, model):
    frame = panel().assign(plan=lambda table: table["sales"] + 1)
    planner = {"learner": "column", "params": {"name": "plan"}}
    test = Backtest(tmp_path, frame[:-9], WEEKLY, {"planner": planner})
    config, path = test.config.models[model], tmp_path / "model.skops"
    save_estimator(fit_final(config, test.problem), path, test.problem.data)
    new = frame.assign(sales=frame["sales"].mask(frame.index >= len(frame) - 9))[-30:]
    read = read_to_predict(new, test.dataset.schema, config, ReadOptions())
    inputs = Inputs(read.X, ready_made=read.roles).take(read.wanted)
    expected = {"naive": frame["sales"].shift(9), "seasonal_naive": frame["sales"].shift(21)}
    found = load_estimator(path, trusted=()).predict(inputs)
    np.testing.assert_array_equal(found, expected.get(model, frame["plan"])[-len(found) :])
    assert len(found) == (30 if model == "planner" else 9) and not read.checks


def test_a_forecast_of_classes(tmp_path):
    frame = panel(n_shops=1)
    frame["sales"] = np.where(frame["sales"] > frame["sales"].median(), "high", "low")
    test = Backtest(tmp_path, frame, {"horizon": "1d", "lags": "1d"}, resampling={"folds": 3})
    assert test.dataset.features[-1].levels == ("high", "low")
    found = test.predictions("naive")
    np.testing.assert_array_equal(found.predicted, test.dataset.rows.y[found.row - 1])
    assert test.tables()["advice"]["yardstick"][0] in ("naive", "baseline")


def test_checks_pass_a_telling_lag_and_warn_of_missing_history(tmp_path):
    def checks(frame, **forecast):
        test = Backtest(tmp_path, frame, WEEKLY | forecast, resampling={"folds": 4})
        return run_checks(test.dataset, test.resampling, [test.split])

    assert checks(panel(n_shops=30)) == []
    [new_series] = checks(untidy(panel()))
    assert "easier to beat" in new_series.message
    assert "missing in 1" in checks(panel(), lags=["500d"])[0].message


@pytest.mark.parametrize(
    ("forecast", "settings", "cause"),
    [
        ({"series": []}, {}, "two rows at the time 2024-01-01.*forecast.series"),
        ({"series": "shoq"}, {}, "Did you mean 'shop'.*forecast.series"),
        ({"lags": ["2d"]}, {}, "lag 2d is shorter than the horizon 3d"),
        ({"horizon": 3}, {}, "needs a unit, such as 3d"),
        ({"horizon": "0d"}, {}, "above 0"),
        ({"horizon": "3m"}, {}, "not a duration"),
        ({"season": "1s"}, {}, "shorter than the time between two rows"),
        ({"horizon": "100d", "lags": []}, {}, "The horizon leaves the first test period no rows"),
        ({}, {"resampling": {"scheme": "kfold"}}, "A forecast needs splits by time"),
        ({}, {"resampling": {"period": "30d"}}, "leave no rows to train on.* to 3 or fewer"),
        ({}, {"dataset": {"time": []}}, "needs `time`"),
        ({}, {"dataset": {"group": "shop"}}, "cannot go with `group`"),
        ({}, {"dataset": {"external": "new.csv"}}, "cannot go with `external`"),
        ({}, {"models": {"naive": {"learner": "tree"}}}, "name 'naive' is taken"),
        (None, {"dataset": {"time": []}, "resampling": {"window": 3}}, "A window needs splits"),
        (None, {"metrics": ["mase"]}, "needs the dataset's `forecast`"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, forecast, settings, cause):
    forecast = None if forecast is None else WEEKLY | forecast
    with pytest.raises(InputError, match=cause):
        Backtest(tmp_path, panel(), forecast, **settings).tables()


def test_a_horizon_that_leaves_no_inner_split_is_refused_before_the_fits(tmp_path):
    settings = {"resampling": {"window": "3d"}, "prediction_interval": 0.5}
    test = Backtest(tmp_path, panel(), WEEKLY, **settings)
    with pytest.raises(InputError, match=r"With the horizon.*lengthen the window"):
        check_gap("linear", test.config.models["linear"], test.problem, [test.split])


def test_without_a_forecast_a_model_may_be_called_naive(tmp_path):
    test = Backtest(tmp_path, panel(), None, {"naive": {"learner": "linear"}})
    assert test.tables()["advice"].loc[0, ["model", "yardstick"]].tolist() == ["naive", "baseline"]


def test_a_resolved_config_resolves_to_itself(tmp_path):
    config = Backtest(tmp_path, panel(), WEEKLY).config
    assert list(config.models) == ["linear", "baseline", "naive", "seasonal_naive"]
    again = Backtest(tmp_path, panel(), WEEKLY, config.model_dump()["models"]).config
    assert Config.model_dump_json(again) == config.model_dump_json()
