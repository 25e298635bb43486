"""What comparing must know of a dataset, whether it was evaluated here or elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from foldwise.compare.notes import Note
from foldwise.config.comparison import Comparison
from foldwise.score import METRICS, Evaluation
from foldwise.score.metrics import Scale

BASELINE = "baseline"
_ROPE = 0.01


@dataclass(frozen=True)
class Setting:
    dataset: str
    comparison: Comparison
    metrics: Mapping[str, Scale]  # the primary one first
    ropes: dict[str, float]
    extent: str  # how much data there is, as in "on 1,000 rows"
    chances: dict[str, float | None] = field(default_factory=dict)
    classes: tuple[str, ...] | None = None
    reason: str | None = None  # why the primary metric was chosen, or how its scores were read
    caveat: Note | None = None  # holds for every interval and test
    has_dependent_rows: bool = False
    is_stratified: bool = False
    can_be_halved: bool = False  # whether the test conservative_z is open to the user
    n_tested: tuple[int, ...] = ()  # test rows, for each of two classes or in all; or given scores
    pools_fits: bool = False  # whether each fit leaves out a single row or group

    @property
    def test(self) -> str:
        return self.comparison.test


def setting_of(evaluation: Evaluation) -> Setting:
    rows, metrics = evaluation.rows, evaluation.metrics
    spread = 0.0 if rows.has_classes else float(np.std(rows.y))
    caveat = Note.LEAVE_ONE_OUT if evaluation.is_leave_one_out else None
    dependence = Note.TEMPORAL if evaluation.resampling.scheme == "temporal" else None
    dependence = dependence or (None if rows.groups is None else Note.GROUPED)
    return Setting(
        evaluation.dataset,
        evaluation.comparison,
        metrics,
        {n: rope_for(n, evaluation.comparison, spread, m) for n, m in metrics.items()},
        _extent(evaluation),
        {name: metric.chance(rows) for name, metric in metrics.items()},
        rows.classes,
        evaluation.reason,
        dependence or caveat,
        dependence is not None,
        evaluation.resampling.stratify and evaluation.resampling.scheme in ("kfold", "holdout"),
        evaluation.resampling.scheme not in ("temporal", "predefined"),
        _count_tested(evaluation),
        evaluation.resampling.scheme == "loo",
    )


def rope_for(
    name: str, comparison: Comparison, target_sd: float = 0.0, metric: Scale | None = None
) -> float:
    """The largest difference that does not matter, in the metric's own units."""
    metric = metric or METRICS[name]
    usual = _ROPE * target_sd**metric.unit_power if metric.has_usual_rope else 0.0
    return comparison.rope.get(name, usual)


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
