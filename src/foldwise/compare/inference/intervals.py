"""The interval around one model's estimate."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from foldwise.compare.context import DatasetContext
from foldwise.compare.inference import by_time, calibrated
from foldwise.compare.inference.choice import standard_error
from foldwise.compare.inference.contrasts import ROUNDING, Contrasts
from foldwise.compare.notes import Note
from foldwise.domain import Floats
from foldwise.score.samples.layout import Splits
from foldwise.score.summaries.evidence import Evidence
from foldwise.stats.binomial import binomial_interval

_NARROW_SHARE = 0.8


class Interval(NamedTuple):
    lower: float = np.nan
    upper: float = np.nan
    method: str | None = None
    notes: tuple[str | None, ...] = ()


def interval(context: DatasetContext, name: str, evidence: Evidence, splits: Splits) -> Interval:
    if np.isnan(evidence.estimate):
        return Interval(notes=(evidence.note,))
    confidence = context.comparison.confidence
    contrasts = Contrasts(context, name, [evidence], splits)
    lower, upper, method = _unclipped(contrasts)
    remark = None
    if np.isnan(lower):
        remark = Note.NO_INTERVAL
    elif np.isinf(upper):
        remark = Note.TOO_LARGE
    elif evidence.counts is not None:
        floor = binomial_interval(*evidence.counts, confidence)
        if floor[0] < lower or floor[1] > upper:
            lower, upper = min(lower, floor[0]), max(upper, floor[1])
            remark = Note.WIDENED
    elif upper - lower <= ROUNDING * abs(evidence.estimate):
        remark = Note.NEVER_VARIES
    elif method in ("corrected_t", "one_repeat_t") and _hides_variance_of_rows(
        context, evidence, upper - lower
    ):
        remark = Note.TOO_NARROW
    is_biased = context.pools_fits and evidence.pooled and context.metrics[name].is_biased_by_loo
    bias = Note.POOLING_BIAS if is_biased else None
    lower, upper = np.clip([lower, upper], *context.metrics[name].range)
    notes = evidence.note, context.caveat, bias, remark, *_on_the_method(contrasts, method)
    return Interval(lower, upper, None if np.isnan(lower) else method, notes)


def _on_the_method(contrasts: Contrasts, method: str) -> Iterator[str | None]:
    context, extra = contrasts.context, contrasts.evidence[0].extra
    yield from context.uncalibrated
    if (
        context.is_weighted
        and (contrasts.metric.is_share or method == "bootstrap")
        and context.classes
    ):
        yield Note.WEIGHTED
    if context.test == "time_block_t":
        yield from by_time.caveats(contrasts)
    if method in calibrated.METHODS:
        yield from calibrated.caveats(contrasts)
    elif extra.failure or extra.rows_alone is not None:
        yield from (Note.NO_EXTRA_FITS, extra.failure)


def _hides_variance_of_rows(context: DatasetContext, evidence: Evidence, width: float) -> bool:
    least = 2 * special.ndtri((1 + context.comparison.confidence) / 2) * evidence.row_error
    return context.is_stratified and width < _NARROW_SHARE * least


def _unclipped(contrasts: Contrasts) -> tuple[float, float, str]:
    confidence, (evidence,) = contrasts.context.comparison.confidence, contrasts.evidence
    if chosen := standard_error(contrasts):
        method, student = chosen
        if method in calibrated.METHODS:
            return *calibrated.bounds(contrasts, student), method
        if method == "time_block_t":
            return *by_time.bounds(contrasts, student), method
        margin = float(student.margin(contrasts.alpha)[0])
        return evidence.estimate - margin, evidence.estimate + margin, method
    if evidence.counts and evidence.is_binomial:
        return *binomial_interval(*evidence.counts, confidence), "exact_binomial"
    assert evidence.replicates is not None
    below, above = _percentiles(evidence.replicates, evidence.n_units, confidence)
    return evidence.estimate + below, evidence.estimate + above, "bootstrap"


def _percentiles(replicates: Floats, n_units: int, confidence: float) -> Floats:
    """The bootstrap's percentiles around its median, widened for few units as a t interval is."""
    defined = replicates[~np.isnan(replicates)]
    if n_units < 2 or len(defined) < 2:
        return np.full(2, np.nan)
    quantiles = np.quantile(defined, [(1 - confidence) / 2, 0.5, (1 + confidence) / 2])
    level = (1 + confidence) / 2
    widening = special.stdtrit(n_units - 1, level) / special.ndtri(level)
    return (quantiles[[0, 2]] - quantiles[1]) * widening * np.sqrt(n_units / (n_units - 1))
