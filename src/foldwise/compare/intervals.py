"""The interval around one model's estimate."""

from typing import NamedTuple

import numpy as np
from scipy import special

from foldwise.compare import student
from foldwise.compare.setting import Setting, join_notes
from foldwise.domain import Floats
from foldwise.score.binomial import binomial_interval
from foldwise.score.evidence import Evidence
from foldwise.score.layout import Splits

ROUNDING = 1e-11  # relative to the scores; less than this is floating-point noise
TOO_NARROW = (
    "The interval is probably too narrow, because stratified folds have like targets. "
    "Use `stratify: false` or `test: conservative_z`."
)
NEVER_VARIES = "The score never varies, so the interval cannot show the uncertainty."
NO_INTERVAL = "Too few splits, rows or groups give a value for an interval."
POOLING_BIAS = "Pooling over leave-one-out fits is biased against the model on this metric."
_NARROW_SHARE = 0.8
_BIASED_WHEN_LEFT_OUT = (
    "roc_auc average_precision calibration_slope r2 rse rrse rae correlation".split()  # noqa: SIM905
)


class Interval(NamedTuple):
    lower: float = np.nan
    upper: float = np.nan
    method: str | None = None
    note: str | None = None


def interval(setting: Setting, name: str, evidence: Evidence, splits: Splits) -> Interval:
    if np.isnan(evidence.estimate):
        return Interval(note=evidence.note)
    confidence = setting.comparison.confidence
    lower, upper, method = _unclipped(setting, evidence, splits)
    remark = None
    if np.isnan(lower):
        remark = NO_INTERVAL
    elif np.isinf(upper):
        remark = "The errors are too large to compute an interval."
    elif evidence.counts is not None:
        floor = binomial_interval(*evidence.counts, confidence)
        if floor[0] < lower or floor[1] > upper:
            lower, upper = min(lower, floor[0]), max(upper, floor[1])
            remark = "Widened to hold the exact binomial interval."
    elif upper - lower <= ROUNDING * abs(evidence.estimate):
        remark = NEVER_VARIES
    elif _hides_luck_of_rows(setting, evidence, upper - lower):
        remark = TOO_NARROW
    is_biased = setting.pools_fits and evidence.pooled and name in _BIASED_WHEN_LEFT_OUT
    bias = POOLING_BIAS if is_biased else None
    lower, upper = np.clip([lower, upper], *setting.metrics[name].range)
    note = join_notes(evidence.note, setting.caveat, bias, remark)
    return Interval(lower, upper, None if np.isnan(lower) else method, note)


def _hides_luck_of_rows(setting: Setting, evidence: Evidence, width: float) -> bool:
    least = 2 * special.ndtri((1 + setting.comparison.confidence) / 2) * evidence.row_error
    is_affected = setting.is_stratified and evidence.halves is None
    return is_affected and width < _NARROW_SHARE * least


def _unclipped(setting: Setting, evidence: Evidence, splits: Splits) -> tuple[float, float, str]:
    confidence, centre = setting.comparison.confidence, np.array(evidence.estimate)
    if evidence.halves is not None and setting.comparison.test == "conservative_z":
        method, found = "conservative_z", student.conservative_z(centre, evidence.halves)
    elif evidence.pseudo_values is not None:
        sizes = splits.n_train, splits.n_test
        method, found = "corrected_t", student.corrected_t(centre, evidence.pseudo_values, *sizes)
    elif evidence.counts and evidence.is_binomial:
        return *binomial_interval(*evidence.counts, confidence), "exact_binomial"
    elif evidence.replicates is not None:
        below, above = _percentiles(evidence.replicates, evidence.n_units, confidence)
        return evidence.estimate + below, evidence.estimate + above, "bootstrap"
    else:
        return np.nan, np.nan, ""
    margin = float(found.margin(1 - confidence))
    return evidence.estimate - margin, evidence.estimate + margin, method


def _percentiles(replicates: Floats, n_units: int, confidence: float) -> Floats:
    """The bootstrap's percentiles around its median, widened for few units as a t interval is."""
    defined = replicates[~np.isnan(replicates)]
    if n_units < 2 or len(defined) < 2:
        return np.full(2, np.nan)
    quantiles = np.quantile(defined, [(1 - confidence) / 2, 0.5, (1 + confidence) / 2])
    level = (1 + confidence) / 2
    widening = special.stdtrit(n_units - 1, level) / special.ndtri(level)
    return (quantiles[[0, 2]] - quantiles[1]) * widening * np.sqrt(n_units / (n_units - 1))
