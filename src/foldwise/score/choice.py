"""Which metrics a dataset gets, and which of them leads."""

from collections.abc import Iterable, Sequence

import numpy as np

from foldwise.domain import Rows
from foldwise.errors import InputError, suggest
from foldwise.score.metrics import METRICS

_RARE_SHARE = 0.2


def check_metrics(names: Iterable[str]) -> None:
    problems = [
        f"There is no metric {name!r}. {suggest(name, METRICS)}"
        for name in names
        if name not in METRICS
    ]
    if problems:
        raise InputError(*problems)


def choose_metrics(requested: Sequence[str] | None, rows: Rows) -> tuple[list[str], str | None]:
    """The metrics that suit the rows, the leading one first, and the reason if it needs one."""
    suitable = [name for name, metric in METRICS.items() if metric.suits(rows)]
    if requested:
        check_metrics(requested)
        if names := [name for name in dict.fromkeys(requested) if name in suitable]:
            return names, None
        task = "regression" if rows.classes is None else f"{len(rows.classes)} classes"
        raise InputError(
            f"No metric among {', '.join(requested)} suits {task}. "
            f"Add one of: {', '.join(suitable)}. (metrics)"
        )
    names = [name for name in suitable if METRICS[name].usual]
    if rows.classes is None or len(rows.classes) != 2:
        return names, None
    shares = np.bincount(rows.y, minlength=2) / len(rows.y)
    if shares.min() >= _RARE_SHARE:
        return names, None
    reason = (
        f"roc_auc leads because only {shares.min():.1%} of the rows are "
        f"{rows.classes[shares.argmin()]!r}: never predicting that class "
        f"already gives {shares.max():.1%} accuracy."
    )
    return ["roc_auc", *(name for name in names if name != "roc_auc")], reason
