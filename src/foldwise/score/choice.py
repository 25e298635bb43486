"""Which metrics a dataset gets, and which of them is primary."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from foldwise.domain import Rows
from foldwise.errors import InputError, suggest
from foldwise.score.metrics import METRICS, Metric

_RARE_SHARE = 0.2


def check_metrics(names: Iterable[str]) -> None:
    problems = [
        f"There is no metric {name!r}. {suggest(name, METRICS)}"
        for name in names
        if name not in METRICS
    ]
    if problems:
        raise InputError(*problems)


def metrics_for(specs: Sequence[str] | None, rows: Rows) -> dict[str, Metric]:
    """The config's metrics that suit the rows, or else the usual ones. The first is primary."""
    check_metrics(specs or ())
    suitable = available_metrics(specs, rows)
    if not specs:
        first = ["roc_auc"] if primary_reason(specs, rows) else []
        specs = [*first, *(name for name, metric in suitable.items() if metric.usual)]
    if chosen := {name: suitable[name] for name in specs if name in suitable}:
        return chosen
    task = f"{rows.n_classes} classes" if rows.has_classes else rows.task
    raise InputError(
        f"No metric among {', '.join(specs)} suits {task}. "
        f"Add one of: {', '.join(suitable)}. (metrics)"
    )


def available_metrics(specs: Sequence[str] | None, rows: Rows) -> dict[str, Metric]:
    """Every metric that a search or a threshold may name on these rows."""
    return {name: _bound(metric, rows) for name, metric in METRICS.items() if metric.suits(rows)}


def primary_reason(specs: Sequence[str] | None, rows: Rows) -> str | None:
    """Why the primary metric is not the usual one, where the user chose none."""
    if specs or rows.classes is None or rows.n_classes != 2:
        return None
    shares = np.bincount(rows.y, minlength=2) / len(rows.y)
    if shares.min() >= _RARE_SHARE:
        return None
    return (
        f"roc_auc is the primary metric because only {shares.min():.1%} of the rows are "
        f"{rows.classes[shares.argmin()]!r}: never predicting that class "
        f"already gives {shares.max():.1%} accuracy."
    )


def _bound(metric: Metric, rows: Rows) -> Metric:
    if metric.two_class_range and rows.n_classes == 2:
        return replace(metric, range=metric.two_class_range)
    return metric
