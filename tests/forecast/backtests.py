"""Panels of sales, and a backtest of them that calls the stages in process."""

from functools import cached_property

import numpy as np
import pandas as pd

from foldwise.compare import compare_dataset
from foldwise.config.designs import MAIN, Design
from foldwise.config.resolve import resolve
from foldwise.domain import Predictions
from foldwise.fit import Problem, fit_split
from foldwise.read import read_dataset
from foldwise.score import Evaluation, available_metrics, metrics_for, primary_metric, summarise
from foldwise.split import partition


def panel(n_shops=3, n_days=120, seed=0):
    """Every shop on every day, with a weekly pattern and a drifting level."""
    random = np.random.RandomState(seed)  # its stream never changes
    day, shop = np.divmod(np.arange(n_days * n_shops), n_shops)
    levels = random.normal(size=(n_days, n_shops)).cumsum(axis=0).ravel()
    offer = random.randint(2, size=len(day))
    sales = 60 * (shop + 1) + levels + 8 * (day % 7 > 4) + 6 * offer + random.normal(size=len(day))
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    shops = [f"shop {number}" for number in shop]
    return pd.DataFrame({"day": dates, "shop": shops, "offer": offer, "sales": sales.round(2)})


def untidy(frame, seed=0):
    """With missing days and a late starter, in random order."""
    is_early = (frame["shop"] == "shop 0") & (frame["day"] < frame["day"].quantile(0.6))
    return frame[~is_early].sample(frac=0.85, random_state=seed).reset_index(drop=True)


class Backtest:
    def __init__(self, folder, frame, forecast, models=("linear",), dataset=None, **settings):
        frame.to_parquet(folder / "sales.parquet")
        own = {"path": "sales.parquet", "target": "sales", "time": "day", "forecast": forecast}
        settings |= {"datasets": {"sales": own | (dataset or {})}, "models": models}
        self.config = config = resolve(settings, folder)
        self.resampling = config.datasets["sales"].resampling
        self.dataset = data = read_dataset("sales", config.datasets["sales"])
        self.problem = Problem(
            data.X,
            data.features,
            data.rows,
            self.resampling,
            0,
            sources=data.schema.sources,
            metrics=available_metrics(config.metrics, data.rows),
            primary=primary_metric(config.metrics, data.rows),
            prediction_interval=config.prediction_interval,
        )

    @cached_property
    def split(self):
        return partition(self.dataset.rows, self.resampling, 0, Design(MAIN, 1), 0)

    def fit(self, model, fold):
        rows = self.split.train(fold), self.split.test(fold)
        return fit_split(self.config.models[model], self.problem, *rows, 0, fold)

    def predictions(self, model):
        folds = range(self.split.n_folds)
        fits, rows = (
            [self.fit(model, f) for f in folds],
            np.concatenate([*map(self.split.test, folds)]),
        )
        scores = None if fits[0].scores is None else np.concatenate([fit.scores for fit in fits])
        predicted = np.concatenate([fit.predicted for fit in fits])
        return Predictions(
            0 * rows, self.split.test_fold[rows], rows, predicted, scores, fits[0].score_kind
        )

    def tables(self):
        config, rows = self.config, self.dataset.rows
        common = self.resampling, config.comparison, 0, metrics_for(config.metrics, rows)
        evaluation = Evaluation("sales", rows, *common, [Design(MAIN, 1)], {MAIN: [self.split]})
        summaries = [summarise(evaluation, m, {MAIN: self.predictions(m)}) for m in config.models]
        return compare_dataset(evaluation, summaries)
