"""Comparing results of which only the means, deviations and counts are known."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.compare.advice import with_yardstick
from foldwise.compare.comparisons import comparison_rows
from foldwise.compare.context import DatasetContext
from foldwise.compare.dataset import judge
from foldwise.compare.inference import student
from foldwise.compare.inference.student import Tested
from foldwise.config.comparison import Comparison
from foldwise.errors import InputError
from foldwise.imported import columns as checked
from foldwise.imported.directions import UNSAID, Directions


def compare_means(
    frame: pd.DataFrame,
    dataset: str,
    comparison: Comparison,
    models: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    directions: Directions = UNSAID,
) -> dict[str, pd.DataFrame]:
    """Compare models by Welch's test, from the columns model, mean, sd and n."""
    checked.require(frame, ["model", "mean", "sd", "n"])
    if comparison.test != "auto":
        raise InputError("Means can be compared by Welch's test alone. Leave out --test.")
    frame = frame.assign(
        **{c: checked.numbers(checked.filled(frame[c])) for c in ("mean", "sd", "n")}
    )
    frame = checked.select(frame, dataset, models, metrics)
    if frame["model"].duplicated().any() or frame[["dataset", "metric"]].nunique().max() > 1:
        raise InputError("Give one row for each model, all on the same dataset and metric.")
    mean, sd, n = (frame[column].to_numpy() for column in ("mean", "sd", "n"))
    if (sd < 0).any() or (n < 2).any() or (n % 1).any():
        raise InputError("Each sd must be 0 or more, and each n a whole number from 2.")
    name, names, alpha = frame["metric"].iloc[0], list(frame["model"]), 1 - comparison.confidence
    scales = directions.scales({name: mean})
    context = DatasetContext(
        frame["dataset"].iloc[0],
        comparison,
        scales,
        checked.ropes(scales, comparison),
        "these figures",
    )
    errors = sd / np.sqrt(n)
    margins = student.Student(mean, errors, n - 1).margin(alpha)
    lower, upper = np.clip([mean - margins, mean + margins], *scales[name].range)
    common = {"dataset": context.dataset, "metric": name, "confidence": comparison.confidence}
    common |= {"interval_method": "t", "aggregation": "mean", "note": None}
    figures = {"model": names, "estimate": mean, "lower": lower, "upper": upper}
    figures |= {"split_mean": mean, "split_sd": sd, "n_splits": n}
    estimates = [common | {c: v[i] for c, v in figures.items()} for i in range(len(names))]

    context = with_yardstick(context, estimates)
    pairs = np.transpose(np.triu_indices(len(names), 1))
    centres = scales[name].merit(mean) if scales[name].higher_is_better is None else mean
    t = student.welch(centres[pairs] @ [1, -1], errors[pairs], n[pairs])
    tested = Tested.by_t("welch", t, alpha, "Optimistic if the training sets overlap.")
    return judge(context, estimates, {name: comparison_rows(context, name, names, tested)})
