"""How often `require` and `foldwise score` decide wrongly.

Run `PYTHONPATH=benchmarks python -m calibration.gates`.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from calibration.learners import Fits, centroid
from calibration.populations import Drawn, Formula
from calibration.scenarios import DEFAULT, FIVE_FOLDS, SCENARIOS, Scenario
from calibration.simulate import Simulation, Trial, decide
from foldwise.compare import compare_dataset
from foldwise.compare.bounds import Status, at_least, at_most
from foldwise.compare.context import context_of
from foldwise.compare.drop import count_among_best, drop_of
from foldwise.compare.inference.intervals import interval
from foldwise.compare.records import Record, records
from foldwise.compare.requirements import requirement_rows
from foldwise.compare.verdict.drop import DropFinding, DropVerdict
from foldwise.config.designs import MAIN
from foldwise.config.requirements import Requirement
from foldwise.domain import Floats, Predictions
from foldwise.explain.external import on_one_test_set
from foldwise.score import summarise

_FEW_ROWS, _MANY_ROWS = 30, 2_000
_FLIPPED = 0.015


@dataclass(frozen=True)
class SharedFeatures(Formula):
    """The third model gets the first one's features."""

    def draw(self, n_rows: int, random: np.random.Generator) -> Drawn:
        rows, features = super().draw(n_rows, random)
        return rows, [*features[:2], features[0]]


def _flipped_on_rare_rows(fits: Fits) -> Floats:
    """A new version of a model, which disagrees with the old one on a handful of rows."""
    chances = centroid(fits)
    is_rare = fits.queries[fits.query, 0] * 1e6 % 1 < _FLIPPED
    return np.where(is_rare, 1 - chances, chances)


def _case(name: str, metric: str, method: str = DEFAULT) -> Scenario:
    scenario = next(one for one in SCENARIOS if one.name == name)
    return replace(scenario, metrics=(metric,), methods=(method,))


CASES = [
    _case("linear, 60 rows", "accuracy"),
    _case("linear, 2,000 rows", "roc_auc", FIVE_FOLDS),
    _case("stump, 200 rows", "accuracy"),
    _case("10% positive, 400 rows", "recall"),
    _case("30 groups of 10 rows", "accuracy"),
    _case("least squares, 60 rows", "rmse"),
    _case("heavy tail, 300 rows", "rmse"),
    Scenario(
        "rare disagreements, 300 rows",
        300,
        SharedFeatures((1.6,) * 3),
        {"a": centroid, "b": centroid, "c": _flipped_on_rare_rows},
        (DEFAULT,),
        ("accuracy",),
    ),
    Scenario(
        "best of 6 equal models, 100 rows",
        100,
        Formula((0.9,) * 6),
        dict.fromkeys("abcdef", centroid),
        (DEFAULT,),
        ("accuracy",),
    ),
]


def study(case: Scenario, seeds: Sequence[int]) -> dict[str, float]:
    """Rates as shares. A width is the median, over that of an interval that knows the variance."""
    found = pd.DataFrame(dict(_one_data_set(case, seed)) for seed in seeds)
    is_loss = case.metrics == ("rmse",)
    rates = {}
    if len(case.models) == 3:
        margin = -found["lead"].mean()  # c is worse than a by just this, and b is as good as a
        rates["worse by the margin passes"] = _passing(found, "lead", at_least, -margin)
        if not isinstance(case.population, SharedFeatures):
            rates["an equal model passes"] = _passing(found, "equal", at_least, -margin)
            rates["limit"] = special.ndtr(margin / found["equal"].std() - special.ndtri(0.975))
        rates["width of the lead"] = _width(found, "lead")
        clears = at_most if is_loss else at_least
        rates["on the bound passes"] = _passing(found, "own", clears, found["truth"].mean())
    for rows in ("few", "many"):
        rates[f"unchanged is worse, {rows}"] = found[f"{rows} finding"].eq(DropFinding.WORSE).mean()
    rates["unchanged holds up, many"] = found["many finding"].eq(DropFinding.HOLDS_UP).mean()
    rates["width of the drop"] = _width(found, "many")
    if "weaker finding" in found:
        weaker = found["weaker"]
        rates["weaker is worse"] = found["weaker finding"].eq(DropFinding.WORSE).mean()
        rates["its limit"] = special.ndtr(weaker.mean() / weaker.std() - special.ndtri(0.975))
        for rows, key in (("few", "weaker few"), ("many", "weaker")):
            rates[f"just --max-drop passes, {rows}"] = _passing(found, key, at_most, weaker.mean())
    return rates


def _one_data_set(case: Scenario, seed: int) -> Iterator[tuple[str, Any]]:
    simulation, (metric,) = Simulation(case, seed), case.metrics
    trial = simulation.trial(case.methods[0])
    tables = compare_dataset(trial.evaluation, trial.summaries)
    asked = {
        "lead": Requirement(model="c", no_worse_than="a"),
        "equal": Requirement(model="b", no_worse_than="a"),
        "own": Requirement(model="a", at_least=0),  # only its interval is used
    }
    judged = requirement_rows([*asked.values()], trial.evaluation, trial.summaries, tables)
    for key, row in zip(asked, judged, strict=True):
        yield from _with_ends(key, row["estimate"], row["lower"], row["upper"])
    yield "truth", trial.fresh[metric]

    board = records(tables["leaderboard"])
    best = next(row for row in board if len(case.models) > 3 or row["model"] != "c")
    place, n_among_best = (
        list(case.models).index(best["model"]),
        count_among_best(best["model"], board),
    )
    samples = {"few": (_FEW_ROWS, place), "many": (_MANY_ROWS, place)}
    if "c" not in case.equals:  # the new rows' features have c's weaker signal
        samples |= {"weaker": (_MANY_ROWS, 2), "weaker few": (_FEW_ROWS, 2)}
    for key, (n_rows, features) in samples.items():
        verdict = _scored(simulation, trial, best, n_among_best, n_rows, features)
        yield from _with_ends(key, *(verdict.row[k] for k in ("drop", "drop_lower", "drop_upper")))
        yield f"{key} finding", verdict.finding


def _scored(
    simulation: Simulation,
    trial: Trial,
    best: Record,
    n_among_best: int,
    n_rows: int,
    features: int,
) -> DropVerdict:
    """The verdict on the model that is fitted on all rows, from new rows of the population."""
    case, run, name = simulation.scenario, trial.evaluation, best["metric"]
    rows, drawn = case.population.draw(n_rows, simulation.random)
    X, query = simulation.features[list(case.models).index(best["model"])], np.arange(n_rows)
    fits = Fits(X, simulation.y, np.ones((1, len(X))), drawn[features], 0 * query, query)
    decided = decide(rows, case.models[best["model"]](fits))
    evaluation = on_one_test_set(case.name, rows, run.metrics, run.comparison, run.seed)
    made = Predictions(0 * query, 0 * query, query, *decided, "prob")
    summary, context = summarise(evaluation, "model", {MAIN: made}), context_of(evaluation)
    evidence = summary.evidence[name]
    lower, upper, *_ = interval(context, name, evidence, summary.splits)
    row = {"metric": name, "estimate": evidence.estimate, "lower": lower, "upper": upper}
    row |= drop_of(context, name, best, row, n_among_best) | {"rows": n_rows}
    return DropVerdict("model", run.metrics[name], row, best, run.comparison.confidence)


def _with_ends(key: str, *values: float) -> Iterator[tuple[str, float]]:
    return zip((key, f"{key} lower", f"{key} upper"), values, strict=True)


def _passing(found: pd.DataFrame, key: str, clears: Any, bound: float) -> float:
    ends = zip(found[f"{key} lower"], found[f"{key} upper"], strict=True)
    return float(np.mean([clears(bound, *one) == Status.PASSED for one in ends]))


def _width(found: pd.DataFrame, key: str) -> float:
    width = (found[f"{key} upper"] - found[f"{key} lower"]).median()
    return float(width / (2 * special.ndtri(0.975) * found[key].std()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=300, help="data sets per scenario")
    parser.add_argument("--only", default="", help="just the scenarios whose names hold this")
    options = parser.parse_args()
    for one in (case for case in CASES if options.only in case.name):
        figures = study(one, range(options.datasets))
        print(f"{one.name}, {one.metrics[0]}", flush=True)
        print(*(f"  {name}: {value:.3f}" for name, value in figures.items()), sep="\n")
