"""What each method says of one simulated data set, and how often that is right."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from calibration.scenarios import Scenario
from calibration.simulate import Trial, simulate
from foldwise.compare.comparisons import compare_models
from foldwise.compare.intervals import interval
from foldwise.compare.setting import setting_of
from foldwise.config.comparison import Comparison
from foldwise.score import METRICS, Summary
from foldwise.score.evidence import Further
from foldwise.score.sample import defined_mean

KFOLD_TESTS = ("corrected_t", "conservative_z", "five_by_two", "repeated_t")
_WITHOUT_OWN_INTERVAL = ("five_by_two", "repeated_t")
BY_FOLD = "fold scores"  # the corrected t without pooling and pseudo-values
BLEND = "blend"  # a candidate: the mean of the corrected t's and the conservative Z's variances


def study(scenario: Scenario, n_datasets: int) -> pd.DataFrame:
    records = [r for seed in range(n_datasets) for r in judge(scenario, simulate(scenario, seed))]
    return rates(pd.DataFrame(records))


def judge(scenario: Scenario, trials: dict[str, Trial]) -> Iterator[dict[str, Any]]:
    for scheme, trial in trials.items():
        if scheme != "kfold":
            yield from _records(scenario, trial, scheme, "auto", scenario.metrics)
            continue
        for test in KFOLD_TESTS:
            own = trial._replace(summaries=trial.further.get(test, trial.summaries))
            yield from _records(scenario, own, test, test, scenario.metrics)
        by_fold = trial._replace(summaries=[_unpooled(one) for one in trial.summaries])
        pooled = [name for name in scenario.metrics if METRICS[name].pooled]
        yield from _records(scenario, by_fold, BY_FOLD, "corrected_t", pooled)
        blended = trial._replace(summaries=[_blended(one) for one in trial.summaries])
        yield from _records(scenario, blended, BLEND, "conservative_z", scenario.metrics)


def rates(records: pd.DataFrame) -> pd.DataFrame:
    """The truth is the mean, over all the data sets, of the score on fresh rows."""
    keys = ["scenario", "metric", "method"]
    truth = records.groupby(keys)["fresh"].transform("mean")
    holds = (records["lower"] <= truth) & (truth <= records["upper"])
    has_interval = ~records["method"].isin(_WITHOUT_OWN_INTERVAL)
    judged = records.assign(
        coverage=holds.astype(float).where(has_interval),
        width=(records["upper"] - records["lower"]).where(has_interval),
    )
    figures = judged.groupby(keys, sort=False).agg(
        datasets=("fresh", "size"),
        false_winners=("false_winner", "mean"),
        power=("true_winner", "mean"),
        coverage=("coverage", "mean"),
        width=("width", "mean"),
        estimate=("estimate", "mean"),
        truth=("fresh", "mean"),
        truth_error=("fresh", "sem"),
    )
    return figures.reset_index()


def _records(
    scenario: Scenario, trial: Trial, method: str, test: str, metrics: Sequence[str]
) -> Iterator[dict[str, Any]]:
    # Each pair stands for a run with two models, so nothing is adjusted.
    comparison = Comparison(test=test, adjust="none")
    setting = setting_of(replace(trial.evaluation, comparison=comparison))
    a = trial.summaries[0]
    for name in metrics:
        a_or_b, a_or_c, _ = compare_models(setting, name, trial.summaries)["winner"]
        bounds = interval(setting, name, a.evidence[name], a.splits)
        yield {
            "scenario": scenario.name,
            "metric": name,
            "method": method,
            "false_winner": a_or_b is not None,
            "true_winner": a_or_c == ("a" if scenario.signal > scenario.other_signal else "c"),
            "estimate": a.evidence[name].estimate,
            "lower": bounds.lower,
            "upper": bounds.upper,
            "fresh": trial.fresh[name],
        }


def _blended(summary: Summary) -> Summary:
    """Appends halves whose gaps carry the corrected t's variance, weighted to count for half.

    The gaps are linear in the pseudo-values, so those of a difference carry its variance too.
    """
    splits, evidence = summary.splits, {}
    for name, e in summary.evidence.items():
        halves = e.further.per_repeat
        assert halves is not None and e.pseudo_values is not None
        n_splits, n_halvings = len(e.pseudo_values), len(halves) // 2
        factor = (1 / n_splits + splits.n_test.sum() / splits.n_train.sum()) / (n_splits - 1)
        deviations = e.pseudo_values - defined_mean(e.pseudo_values)
        parts = [halves[::2] - halves[1::2], deviations]
        weights = np.sqrt((n_splits + n_halvings) * np.array([1 / (2 * n_halvings), factor]))
        gaps = np.concatenate([part * weight for part, weight in zip(parts, weights, strict=True)])
        evidence[name] = replace(
            e, further=Further(None, np.column_stack([gaps, 0 * gaps]).ravel())
        )
    return replace(summary, evidence=evidence)


def _unpooled(summary: Summary) -> Summary:
    evidence = {
        name: replace(
            e, estimate=np.float64(defined_mean(e.scores)), terms=e.scores, pseudo_values=e.scores
        )
        for name, e in summary.evidence.items()
    }
    return replace(summary, evidence=evidence)
