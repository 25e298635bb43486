"""Bounds on what few rows can show, where a test's own variance would overstate it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from foldwise.compare.context import DatasetContext
from foldwise.compare.inference.calibrated import METHODS
from foldwise.compare.inference.contrasts import ROUNDING, Pairs
from foldwise.compare.inference.student import Student, Tested, variance
from foldwise.domain import Floats
from foldwise.score.samples.sample import ratio
from foldwise.score.summaries.evidence import Evidence

# By the rule of three, agreeing on this many rows bounds a difference by one point.
_ROWS_TO_TRUST_AGREEMENT = 300
_MOST_DOUBLINGS = 1000  # that a float holds


def within_the_rows(tested: Tested, pairs: Pairs) -> tuple[Tested, np.ndarray]:
    """Bound the test by its rows, and mark the pairs with too few to show their uncertainty.

    A lead in m rows, with none against it, has the exact p-value 2 / 2^m. Telling two classes
    apart without an error has 2 over the number of ways to assign the rows to them.
    """
    evidence, (a, b), lead = pairs.evidence, (pairs.a, pairs.b), tested.belief.centre
    rows = _rows_behind(pairs.context, evidence)
    rows = np.minimum(rows[a], rows[b])
    is_share = any(one.counts for one in evidence)
    in_favour = np.ceil(np.abs(lead) * rows - 1e-6) if is_share else rows
    outcomes = np.exp2(np.minimum(in_favour, _MOST_DOUBLINGS))
    if not is_share and len(pairs.context.n_tested) == 2:
        outcomes[:] = special.comb(sum(pairs.context.n_tested), pairs.context.n_tested[0])
    least_p = np.minimum(1, 2 / outcomes)

    on_one_class = pairs.metric.is_of_one_class and any(one.is_binomial for one in evidence)
    is_constant = np.isinf(tested.statistic)
    if tested.test == "few_repeats_t":  # whose statistic stays finite, by the variance of the rows
        splits = pairs.values(lambda one: one.pseudo_values)
        is_constant |= np.sqrt(variance(splits)) <= pairs.tolerance
    is_bounded = (is_constant | on_one_class) & (least_p > tested.p_value)
    is_flat = np.array([_never_varies(one) for one in evidence])
    can_agree_by_chance, error = is_flat[a] & is_flat[b], tested.belief.error
    if pairs.context.classes and pairs.context.comparison.test in ("auto", *METHODS):
        can_agree_by_chance = np.ones(len(lead), bool)  # there are only so many classes to predict
        if is_share and tested.test != "mcnemar":  # which has this prior already
            error = np.maximum(error, ratio(1, rows))  # one disagreement, for the probabilities
    agree_by_chance = (lead == 0) & can_agree_by_chance & (rows < _ROWS_TO_TRUST_AGREEMENT)
    is_scarce = (is_bounded & (least_p >= pairs.alpha) & (tested.p_value < pairs.alpha)) | (
        agree_by_chance & (tested.belief.error == 0)
    )

    def known(values: Floats) -> Floats:
        return np.where(is_scarce, np.nan, values)

    return replace(
        tested,
        p_value=np.where(is_bounded, least_p, tested.p_value),
        belief=Student(lead, known(error), tested.belief.df),
        lower=known(tested.lower),
        upper=known(tested.upper),
        detectable=lambda level: known(tested.detectable(level)),
    ), is_scarce


def _rows_behind(context: DatasetContext, evidence: Sequence[Evidence]) -> Floats:
    return np.array(
        [one.counts[1] if one.counts else min(context.n_tested) for one in evidence], float
    )


def _never_varies(evidence: Evidence) -> bool:
    values = evidence.replicates if evidence.pseudo_values is None else evidence.pseudo_values
    if values is None:
        return False
    return bool(np.sqrt(variance(values)) <= ROUNDING * abs(evidence.estimate))
