"""One model's predictions, boiled down to what comparing needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from foldwise.config.designs import BLOCKS, CURVE, HALVES, MAIN, Design
from foldwise.domain import Predictions
from foldwise.score.evaluation import Evaluation
from foldwise.score.metrics import Metric
from foldwise.score.properties import NOT_COMPARED
from foldwise.score.samples.layout import Layout, Splits
from foldwise.score.summaries.evidence import (
    Evidence,
    ExtraScores,
    gather,
    missing_input,
    no_evidence,
    ranking_nothing,
    score_design,
)
from foldwise.score.summaries.row_resamples import RowResamples
from foldwise.score.summaries.time_blocks import with_time_blocks


@dataclass(frozen=True)
class Summary:
    model: str
    splits: Splits
    evidence: dict[str, Evidence]  # by metric, the primary one first
    of_task: Any = None  # from the task's `summarise`
    curve: dict[float, "Summary"] = field(default_factory=dict)  # by training fraction


@np.errstate(over="ignore", invalid="ignore")  # a diverged model's scores become null
def summarise(
    evaluation: Evaluation,
    model: str,
    predictions: Mapping[str, Predictions],
    failures: Mapping[str, str] | None = None,
) -> Summary:
    """Score one model's predictions. They, and the failures beside `main`, go by design name."""
    metrics, one_test_set = evaluation.metrics, evaluation.has_one_test_set

    def lay_out(design: str) -> Layout:
        return evaluation.layout(design, predictions[design])

    def evidence_from(layout: Layout) -> dict[str, Evidence]:
        own = {name: gather(metric, layout, one_test_set) for name, metric in metrics.items()}
        if evaluation.test == "time_block_t":
            means = {name: one for name, one in own.items() if not metrics[name].is_total()}
            own |= with_time_blocks(means, metrics, layout)
        elif evaluation.test == "few_repeats_t":
            rows = RowResamples(layout)
            for name, one in own.items():
                if one.pseudo_values is not None and not metrics[name].is_total():
                    own[name] = replace(one, extra=rows.added_to(one, metrics[name]))
        return own

    main = lay_out(MAIN)
    if main.has_unequal_weights and main.has_flat_scores:
        metrics = {name: ranking_nothing(metric) for name, metric in metrics.items()}
    evidence = evidence_from(main)
    curve = {}
    for design in evaluation.designs[1:]:
        failure = (failures or {}).get(design.name)
        if design.kind == CURVE and failure:
            layout = evaluation.layout(design.name, main.predictions)
            nothing = dict.fromkeys(metrics, no_evidence(layout, failure))
            curve[design.fraction] = Summary(model, layout.splits, nothing)
        elif design.kind == CURVE:
            layout = lay_out(design.name)
            curve[design.fraction] = Summary(model, layout.splits, evidence_from(layout))
        elif design.name in predictions and not failure:
            evidence = _with_extra_scores(evidence, metrics, design, lay_out(design.name), main)
        else:
            lack = ExtraScores(failure=failure or "There are no predictions for them.")
            evidence = {name: replace(own, extra=lack) for name, own in evidence.items()}
    return Summary(model, main.splits, evidence, main.rows.task_type.summarise(main), curve)


def _with_extra_scores(
    evidence: dict[str, Evidence],
    metrics: Mapping[str, Metric],
    design: Design,
    layout: Layout,
    main: Layout,
) -> dict[str, Evidence]:
    rows = RowResamples(main, layout, design.blocks) if design.kind == BLOCKS else None
    evidence = dict(evidence)
    for name, metric in metrics.items():
        own = evidence[name]
        if design.kind in (BLOCKS, HALVES) and metric.is_total():
            evidence[name] = replace(own, extra=ExtraScores(failure=NOT_COMPARED))
        elif not np.isnan(own.estimate) and not missing_input(metric, layout):
            scores, per_repeat, parts = score_design(metric, layout, own.pooled)
            own = replace(own, extra=ExtraScores(scores if own.pooled else parts, per_repeat))
            evidence[name] = replace(own, extra=rows.added_to(own, metric)) if rows else own
    return evidence
