"""The backtest of the case `forecast`, as a pandas and scikit-learn user would write it.

It builds the lags and naive forecasts by time, fits each window, scores it, stores the predictions,
and fits and saves a last model. LightGBM gets all the cores.
"""

import sys

import joblib
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

HORIZON, SEASON, LAGS = 7, 7, (7, 14, 21, 28)
FOLDS, PERIOD, WINDOW = 8, 28, 730


def days(count: int) -> pd.Timedelta:
    return pd.Timedelta(days=count)


def backtest(path: str) -> None:
    table = pd.read_parquet(path).astype({"store": "category"}).sort_values("day")
    past = table[["store", "day", "sales"]]
    for lag in LAGS:
        earlier = past.assign(day=past["day"] + days(lag)).rename(columns={"sales": f"lag_{lag}"})
        table = table.merge(earlier, how="left", on=["store", "day"])
    known = past.assign(day=past["day"] + days(HORIZON)).rename(columns={"sales": "naive"})
    table = pd.merge_asof(table, known, on="day", by="store")
    table["seasonal_naive"] = table[f"lag_{SEASON}"].fillna(table["naive"])
    table["change"] = (table["sales"] - table[f"lag_{SEASON}"]).abs()
    features, end = ["store", "offer", *(f"lag_{lag}" for lag in LAGS)], table["day"].max()

    def fitted(last: pd.Timestamp) -> tuple[pd.DataFrame, LGBMRegressor]:
        train = table[table["day"].between(last - days(WINDOW - 1), last)]
        return train, LGBMRegressor(verbose=-1).fit(train[features], train["sales"])

    tested = []
    for fold in range(FOLDS):
        start = end - days((FOLDS - fold) * PERIOD - 1)
        train, model = fitted(start - days(HORIZON))
        test = table[table["day"].between(start, start + days(PERIOD - 1))]
        test = test.assign(lightgbm=model.predict(test[features]), baseline=train["sales"].mean())
        scales = train.groupby("store", observed=False)["change"].mean()[test["store"]].to_numpy()
        for name in ("lightgbm", "naive", "seasonal_naive", "baseline"):
            pair = test["sales"], test[name]
            mase = ((pair[0] - pair[1]).abs() / scales).mean()
            print(fold, name, root_mean_squared_error(*pair), mean_absolute_error(*pair), mase)
        tested.append(test)
    pd.concat(tested).to_parquet("predictions.parquet")
    joblib.dump(fitted(end)[1], "model.joblib")


if __name__ == "__main__":
    backtest(sys.argv[1])
