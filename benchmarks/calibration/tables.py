"""The study's figures as the Markdown tables of docs/calibration.md."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from calibration.scenarios import BY_FOLD, DEFAULT, METHODS, SCENARIOS

MOST_FALSE_WINNERS, LEAST_COVERAGE = 0.07, 0.92  # with 500 data sets, chance explains no worse
_FIRST_METRICS = ("accuracy", "rmse")


def markdown(figures: pd.DataFrame) -> str:
    figures = figures.reindex(columns=figures.columns.union(["power", "limit", "pair"], sort=False))
    order = [scenario.name for scenario in SCENARIOS].index
    figures = figures.sort_values("scenario", key=lambda names: names.map(order), kind="stable")
    calibrated = figures[figures["method"].isin([DEFAULT, "repeats: auto"])]
    first = figures[figures["metric"].isin(_FIRST_METRICS) & (figures["method"] != BY_FOLD)]
    tables = {
        "By method, on accuracy and RMSE": _by_method(first),
        "The default, by scenario": _by_scenario(calibrated, figures),
        "The default, by metric": _by_metric(calibrated),
        "Where the default falls short": _shortfalls(calibrated),
        "Leave-one-out": _each(figures[figures["method"] == "loo"]),
        "Pseudo-values against fold scores": _pooling(figures),
    }
    return "\n\n".join(f"### {title}\n\n{_table(rows)}" for title, rows in tables.items())


def _by_method(figures: pd.DataFrame) -> Iterator[Sequence[str]]:
    yield "Method", "Scenarios", "False winners", "Coverage", "Power", "Limit"
    for method in METHODS:
        if len(rows := figures[figures["method"] == method]):
            yield method, str(len(rows)), *_summary(rows)


def _by_scenario(calibrated: pd.DataFrame, figures: pd.DataFrame) -> Iterator[Sequence[str]]:
    columns = "False winners", "Coverage", "Power", "Limit"
    yield "Scenario", *columns, "corrected_t: false winners", "corrected_t: coverage"
    for scenario, rows in calibrated.groupby("scenario", sort=False):
        old = figures[(figures["scenario"] == scenario) & (figures["method"] == "corrected_t")]
        yield str(scenario), *_summary(rows), *_summary(old)[:2]


def _by_metric(figures: pd.DataFrame) -> Iterator[Sequence[str]]:
    yield "Metric", "False winners", "Coverage", "Power", "Limit", "Power ÷ limit"
    for metric, rows in [*figures.groupby("metric", sort=False), ("all", figures)]:
        yield str(metric), *_summary(rows), f"{rows['power'].mean() / rows['limit'].mean():.2f}"


def _shortfalls(figures: pd.DataFrame) -> Iterator[Sequence[str]]:
    yield (
        "Scenario",
        "Metric",
        "False winners",
        "Coverage",
        "Without bias",
        "Warned",
        "Silent misses",
    )
    is_short = (figures["false_winners"] > MOST_FALSE_WINNERS) | (
        figures["coverage"] < LEAST_COVERAGE
    )
    columns = ("false_winners", "coverage", "coverage_without_bias", "warned", "silent_misses")
    for _, row in figures[is_short].iterrows():
        yield row["scenario"], row["metric"], *(_percent(row[column]) for column in columns)


def _each(figures: pd.DataFrame) -> Iterator[Sequence[str]]:
    yield "Scenario", "False winners", "Coverage", "Power", "Limit"
    for scenario, rows in figures.groupby("scenario", sort=False):
        yield str(scenario), *_summary(rows)


def _pooling(figures: pd.DataFrame) -> Iterator[Sequence[str]]:
    yield "Scenario", "Metric", "Method", "False winners", "Coverage", "Bias"
    keys = figures.loc[figures["method"] == BY_FOLD, ["scenario", "metric"]]
    for _, row in figures[figures["method"].isin([BY_FOLD, "corrected_t"])].merge(keys).iterrows():
        rates = _percent(row["false_winners"]), _percent(row["coverage"])
        yield row["scenario"], row["metric"], row["method"], *rates, f"{row['bias']:+.3f}"


def _summary(rows: pd.DataFrame) -> list[str]:
    """The range of each error rate, and the mean power."""
    ranges = [
        "–".join(dict.fromkeys(_percent(end) for end in (rows[column].min(), rows[column].max())))
        for column in ("false_winners", "coverage")
    ]
    return [*ranges, _percent(rows["power"].mean(), 0), _percent(rows["limit"].mean(), 0)]


def _percent(share: float, digits: int = 1) -> str:
    return "" if pd.isna(share) else f"{100 * share:.{digits}f}"


def _table(rows: Iterable[Sequence[str]]) -> str:
    head, *body = rows
    return "\n".join(f"| {' | '.join(line)} |" for line in (head, ["---"] * len(head), *body))
