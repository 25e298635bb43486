"""A spreadsheet's row of totals that was read as data."""

from collections.abc import Iterator

import numpy as np

from foldwise.checks.inspection import Finding, Inspection
from foldwise.checks.remedies import listing
from foldwise.domain import Floats

_FEWEST_TERMS = 5
_ROUNDING = 1e-3


def total_row(data: Inspection) -> Iterator[Finding]:
    """Find a last row that sums the target, or at least half of the numeric features."""
    features = np.flatnonzero(data.is_number)
    # A total stands out, so the sample spares most columns a pass over all rows.
    others = data.sample[features][:, data.sampled != data.n - 1]
    stands_out = np.abs(data.X[-1, features]) > np.fmax.reduce(np.abs(others), 1, initial=0)
    summed = [data.sources[j] for j in features[stands_out] if _ends_in_sum(data.X[:, j])]
    if not data.rows.has_classes and _ends_in_sum(data.rows.y):
        summed.insert(0, data.dataset.target)
    elif not summed or 2 * len(summed) < len(features):
        return
    yield Finding(
        summed[0],
        f"In {listing(summed)}, the last row is the sum of the others. If it is a row of totals, "
        "it distorts every score: remove that row.",
        undermines=True,
    )


def _ends_in_sum(values: Floats) -> bool:
    terms, last = np.nan_to_num(values[:-1]), values[-1]
    if np.count_nonzero(terms) < _FEWEST_TERMS or not abs(last) > np.abs(terms).max():
        return False
    return bool(abs((terms / last).sum() - 1) < _ROUNDING)
