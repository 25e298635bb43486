"""Writes reference/forecasts.json: the windows, naive forecasts and MASE of sktime.

Run it from tests/, as `python -m forecast.sktime_reference PATH/bike-day.csv`.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from forecast.backtests import panel

FIGURES = Path(__file__).parent.parent / "reference" / "forecasts.json"
FOLDS, PERIOD, SEASON = 3, 8, 7
HORIZON_AND_WINDOW = {"bike": (10, 365), "panel": (3, 60)}


def bike(path):
    table = pd.read_csv(path, parse_dates=["dteday"]).rename(columns={"dteday": "day"})
    return table[["day", "temp"]].assign(shop="all", sales=table["cnt"])


def figures(table, horizon, window):
    from sktime.forecasting.naive import NaiveForecaster
    from sktime.performance_metrics.forecasting import mean_absolute_scaled_error
    from sktime.split import SlidingWindowSplitter

    wide = table.pivot(index="day", columns="shop", values="sales").astype(float)
    days, wide = wide.index, wide.reset_index(drop=True)
    used = wide[-(window + horizon - 1 + FOLDS * PERIOD) :]  # so that the last period ends with it
    steps = np.arange(horizon, horizon + PERIOD)
    for train, test in SlidingWindowSplitter(steps, window, PERIOD).split_loc(used):
        ends = [str(days[rows[end]].date()) for rows in (train, test) for end in (0, -1)]
        fold = {"train": ends[:2], "test": ends[2:]}
        for name, sp in (("naive", 1), ("seasonal_naive", SEASON)):
            forecasts, mases = [], []
            for _, y in wide.items():
                known = (y.loc[: t - horizon] for t in test)
                own = pd.concat(NaiveForecaster(sp=sp).fit(k).predict(fh=[horizon]) for k in known)
                forecasts.append(own)
                mases.append(mean_absolute_scaled_error(y[test], own, y_train=y[train], sp=SEASON))
            fold[name] = {"sums": np.sum(forecasts, axis=0).tolist(), "mase": np.mean(mases)}
        yield fold


if __name__ == "__main__":
    import sktime

    tables = {"bike": bike(sys.argv[1]), "panel": panel()}
    found = {name: list(figures(tables[name], *HORIZON_AND_WINDOW[name])) for name in tables}
    source = {"tool": f"sktime {sktime.__version__}", "call": "forecast/sktime_reference.py"}
    FIGURES.write_text(json.dumps(source | found) + "\n")
