"""The cases on a panel of daily sales: against a hand-written backtest, and as the panel grows."""

import sys
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from contenders import HERE, Lines, ours, ratio, timed
from forecast_peer import FOLDS, HORIZON, LAGS, PERIOD, SEASON, WINDOW
from measure import cold_run, side_by_side

N_DAYS = 1_000


def panel_config(folder: Path, n_series: int) -> dict[str, Any]:
    """Write the table, and return the config of its backtest."""
    random, path = np.random.default_rng(0), folder / f"sales_{n_series}.parquet"
    day, store = np.divmod(np.arange(N_DAYS * n_series), n_series)
    level = random.uniform(50, 200, n_series) + random.normal(size=(N_DAYS, n_series)).cumsum(0)
    offer = random.binomial(1, 0.2, len(day))
    sales = level.ravel() + 15 * (day % 7 > 4) + 20 * offer + random.normal(0, 5, len(day))
    columns = {
        "day": pd.Timestamp("2022-01-01") + pd.to_timedelta(day, "D"),
        "store": pd.Categorical.from_codes(store, [f"s{number}" for number in range(n_series)]),
    }
    pd.DataFrame(columns | {"offer": offer, "sales": sales}).to_parquet(path)
    lengths = {"horizon": f"{HORIZON}d", "season": f"{SEASON}d", "lags": [f"{n}d" for n in LAGS]}
    dataset = {"path": str(path), "target": "sales", "time": "day"}
    return {
        "datasets": {"sales": dataset | {"forecast": {"series": "store"} | lengths}},
        "resampling": {"folds": FOLDS, "period": f"{PERIOD}d", "window": f"{WINDOW}d"},
        "models": ["lightgbm"],
        "metrics": ["rmse", "mae", "mase"],
    }


def forecast(folder: Path, runs: int) -> Lines:
    settings = panel_config(folder, 1_000)
    loop = timed(folder, sys.executable, HERE / "forecast_peer.py", "sales_1000.parquet")
    work = f"1,000 series × {N_DAYS:,} days; lightgbm; {FOLDS} periods"
    yield work, "a pandas loop", ratio(*side_by_side(runs, ours(settings, folder), loop))


def forecast_growth(folder: Path, runs: int) -> Lines:
    figures = []
    for n_series in (1_000, 100):
        settings = panel_config(folder, n_series)
        costs = [cold_run(settings, folder, watch_memory=True) for _ in range(runs)]
        figures.append((median(c.seconds for c in costs), median(c.peak_bytes for c in costs)))
    (seconds, peak), (fewer_seconds, fewer_peak) = figures
    yield "a forecast of 1,000 series: time", "100 series", ratio(seconds, fewer_seconds)
    sizes = f"{peak / fewer_peak:.2f} ({peak / 1e6:,.0f} MB against {fewer_peak / 1e6:,.0f} MB)"
    yield "the same: memory of the largest process", "100 series", sizes
