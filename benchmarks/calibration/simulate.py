"""One simulated data set, through foldwise's own splitting and scoring."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from calibration.learners import Fits
from calibration.scenarios import Scenario
from foldwise.config.comparison import Comparison
from foldwise.config.designs import MAIN, designs_for
from foldwise.config.resampling import Resampling
from foldwise.domain import Floats, Ints, Partition, Predictions, Rows
from foldwise.score import METRICS, Evaluation, Summary, metrics_for, score_split, summarise
from foldwise.split import partition

_FRESH_ROWS = 2_000
_MOST_ROWS_LEFT_OUT = 200  # leave-one-out is for small data
_SCHEMES = {
    "kfold": (Resampling(), ("conservative_z", "five_by_two")),
    "holdout": (Resampling(scheme="holdout", repeats=1), ("auto",)),
    "loo": (Resampling(scheme="loo"), ("auto",)),
}


class Trial(NamedTuple):
    evaluation: Evaluation
    summaries: list[Summary]  # of a, b and c
    further: dict[str, list[Summary]]  # the same with the splits of a test
    fresh: dict[str, float]  # by metric: a's and b's mean score on new rows, from the first split


class _Splits(NamedTuple):
    trains: Floats
    split: Ints
    repeat: Ints
    fold: Ints
    row: Ints


def simulate(scenario: Scenario, seed: int) -> dict[str, Trial]:
    """A trial for each scheme."""
    random = np.random.default_rng([seed, *scenario.name.encode()])
    rows, features = scenario.draw(scenario.n_rows, random)
    fresh = scenario.draw(_FRESH_ROWS, random)
    trials = {}
    for scheme, (resampling, tests) in _SCHEMES.items():
        if scheme == "loo" and scenario.n_rows > _MOST_ROWS_LEFT_OUT:
            continue
        designs = {d.name: d for t in tests for d in designs_for(resampling, Comparison(test=t))}
        partitions = {
            name: [partition(rows, resampling, seed, design, r) for r in range(design.repeats)]
            for name, design in designs.items()
        }
        evaluation = Evaluation(
            scenario.name,
            rows,
            resampling,
            Comparison(),
            seed,
            metrics_for(scenario.metrics, rows),
            list(designs.values()),
            partitions,
        )
        splits = {name: _stack(repeats) for name, repeats in partitions.items()}
        made = {
            model: {name: _predict(scenario, rows, X, s) for name, s in splits.items()}
            for model, X in features.items()
        }
        further = {}
        for test in tests:
            own = replace(evaluation, designs=designs_for(resampling, Comparison(test=test)))
            further[test] = [summarise(own, model, made[model]) for model in made]
        on_fresh = _score_on_fresh(scenario, rows, features, splits[MAIN].trains[:1], *fresh)
        trials[scheme] = Trial(evaluation, further[tests[0]], further, on_fresh)
    return trials


def _stack(partitions: Sequence[Partition]) -> _Splits:
    tested = np.array([one.test_fold for one in partitions])
    first = np.array([one.first_train for one in partitions])
    n_folds = int(tested.max()) + 1
    folds = np.arange(n_folds)[:, None]
    tests = tested[:, None, :] == folds
    trains = ((first[:, None, :] <= folds) & ~tests).reshape(-1, tested.shape[1])
    split, row = np.divmod(np.flatnonzero(tests), tested.shape[1])
    return _Splits(trains.astype(np.float64), split, *np.divmod(split, n_folds), row)


def _predict(scenario: Scenario, rows: Rows, X: Floats, splits: _Splits) -> Predictions:
    fits = Fits(X, rows.y.astype(float), splits.trains, X, splits.split, splits.row)
    predicted, scores = _decide(rows, scenario.learner(fits))
    return Predictions(splits.repeat, splits.fold, splits.row, predicted, scores, "prob")


def _decide(rows: Rows, output: Floats) -> tuple[np.ndarray, Floats | None]:
    if not rows.has_classes:
        return output, None
    return (output > 0.5).astype(int), np.column_stack([1 - output, output])


def _score_on_fresh(
    scenario: Scenario,
    rows: Rows,
    features: dict[str, Floats],
    train: Floats,
    fresh_rows: Rows,
    fresh_features: dict[str, Floats],
) -> dict[str, float]:
    scores, query = [], np.arange(_FRESH_ROWS)
    for model in "ab":
        y = rows.y.astype(float)
        fits = Fits(features[model], y, train, fresh_features[model], 0 * query, query)
        decided = _decide(rows, scenario.learner(fits))
        scores.append([score_split(METRICS[m], fresh_rows, *decided) for m in scenario.metrics])
    return dict(zip(scenario.metrics, np.mean(scores, axis=0), strict=True))
