"""What comparing must know of a dataset, whether it was evaluated here or elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from foldwise.config.comparison import Comparison
from foldwise.score import METRICS, Evaluation, choose_metrics
from foldwise.score.metrics import Scale

BASELINE = "baseline"
_ROPE = 0.01
# These shrink with the rarer class's share, so that no one size is negligible everywhere.
_WITHOUT_USUAL_ROPE = ("log_loss", "brier", "calibration_slope")
_POWER_OF_TARGET_UNIT = {"mae": 1, "rmse": 1, "mse": 2}

_LEAVE_ONE_OUT = (
    "Approximate: leave-one-out is treated as one test set, "
    "which is too bold for unstable learners such as trees."
)
_GROUPED = "Approximate: the rows come in groups."
_TEMPORAL = "Approximate: later periods depend on earlier ones."


@dataclass(frozen=True)
class Setting:
    dataset: str
    comparison: Comparison
    metrics: Mapping[str, Scale]  # the leading one first
    ropes: dict[str, float]
    extent: str  # how much data there is, as in "on 1,000 rows"
    chances: dict[str, float | None] = field(default_factory=dict)
    classes: tuple[str, ...] | None = None
    reason: str | None = None  # why the leading metric leads, or how its scores were read
    caveat: str | None = None  # holds for every interval and test
    has_dependent_rows: bool = False
    is_stratified: bool = False
    can_be_halved: bool = False  # whether the test conservative_z is open to the user
    n_tested: tuple[int, ...] = ()  # test rows, for each of two classes or in all; or given scores
    pools_fits: bool = False  # whether each fit leaves out a single row or group


def setting_of(evaluation: Evaluation) -> Setting:
    rows = evaluation.rows
    names, reason = choose_metrics(evaluation.metrics, rows)
    metrics = {name: METRICS[name] for name in names}
    if "brier" in metrics and rows.positive is not None:
        metrics["brier"] = replace(metrics["brier"], range=(0, 1))
    spread = float(np.std(rows.y)) if rows.classes is None else 0.0
    caveat = _LEAVE_ONE_OUT if evaluation.is_leave_one_out else None
    dependence = _TEMPORAL if evaluation.resampling.scheme == "temporal" else None
    dependence = dependence or (None if rows.groups is None else _GROUPED)
    return Setting(
        evaluation.dataset,
        evaluation.comparison,
        metrics,
        {name: rope_for(name, evaluation.comparison, spread) for name in names},
        _extent(evaluation),
        {name: metric.chance(rows) for name, metric in metrics.items()},
        rows.classes,
        reason,
        dependence or caveat,
        dependence is not None,
        evaluation.resampling.stratify and evaluation.resampling.scheme in ("kfold", "holdout"),
        evaluation.resampling.scheme not in ("temporal", "predefined"),
        _count_tested(evaluation),
        evaluation.resampling.scheme == "loo",
    )


def rope_for(metric: str, comparison: Comparison, target_sd: float = 0.0) -> float:
    """The largest difference that does not matter, in the metric's own units."""
    if metric in comparison.rope:
        return comparison.rope[metric]
    if metric in _WITHOUT_USUAL_ROPE:
        return 0.0
    return _ROPE * target_sd ** _POWER_OF_TARGET_UNIT.get(metric, 0)


def join_notes(*notes: str | None) -> str | None:
    return " ".join(note for note in dict.fromkeys(notes) if note) or None


def _count_tested(evaluation: Evaluation) -> tuple[int, ...]:
    y = evaluation.rows.y[evaluation.partitions["main"][0].test_fold >= 0]
    if evaluation.rows.positive is None:
        return (len(y),)
    return tuple(np.unique(y, return_counts=True)[1].tolist())


def _extent(evaluation: Evaluation) -> str:
    rows = evaluation.rows
    if evaluation.has_one_test_set and not evaluation.is_leave_one_out:
        return f"{len(evaluation.partitions['main'][0].test(0)):,} test rows"
    groups = "" if rows.groups is None else f" in {rows.groups.max() + 1:,} groups"
    return f"{len(rows.y):,} rows{groups}"
