"""How often a model is advised against `naive` on random walks, where none can be better.

python benchmarks/random_walks.py [DATA_SETS]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from forecast.backtests import Backtest

N_TIMES = 300
SCENARIOS = {  # the number of series, and the horizon
    "one series, horizon 1": (1, 1),
    "one series, horizon 10": (1, 10),
    "20 series with shared shocks, horizon 1": (20, 1),
    "20 series with shared shocks, horizon 10": (20, 10),
}


def walks(n_series: int, random: np.random.Generator) -> pd.DataFrame:
    steps = random.normal(size=(N_TIMES, 1)) + 0.5 * random.normal(size=(N_TIMES, n_series))
    day, shop = np.divmod(np.arange(steps.size), n_series)
    return pd.DataFrame({"day": day, "shop": shop, "sales": steps.cumsum(axis=0).ravel()})


def evidence(folder: Path, n_series: int, horizon: int, seed: int) -> str:
    table = walks(n_series, np.random.default_rng([n_series, horizon, seed]))
    forecast = {"series": "shop", "horizon": horizon, "lags": [horizon, horizon + 1]}
    models = {  # as close to the naive forecast as a fitted model comes
        "one_lag": {"learner": "linear", "features": f"sales:lag_{horizon}"},
        "linear": {},
    }
    settings = {"metrics": ["rmse"], "resampling": {"folds": 5, "period": 30}}
    return Backtest(folder, table, forecast, models, **settings).tables()["advice"]["evidence"][0]


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    print("| Data | `clear` | `likely` |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, scenario in SCENARIOS.items():
            found = Counter(evidence(Path(scratch), *scenario, seed) for seed in range(count))
            print(f"| {name} | {found['clear'] / count:.1%} | {found['likely'] / count:.1%} |")
