"""Tested rows of a forecast whose past is not in the table."""

from collections.abc import Iterator

import numpy as np

from foldwise.checks.inspection import Finding, Inspection
from foldwise.config.forecast import NAIVE
from foldwise.roles import is_absent, prediction_array

_MOST_MISSING = 0.5


def missing_history(data: Inspection) -> Iterator[Finding]:
    if (history := data.dataset.schema.history) is None:
        return
    tested = np.flatnonzero(data.partitions[0].test_fold >= 0)
    for name in history.lags:
        if (share := data.dataset.frame[name].isna().to_numpy()[tested].mean()) > _MOST_MISSING:
            yield Finding(
                name,
                f"{name!r} is missing in {share:.0%} of the tested rows, as their series has no "
                "row at that time. Choose a lag at which it has one.",
            )
    if n_new := int(is_absent(data.rows.roles[prediction_array(NAIVE)][tested]).sum()):
        yield Finding(
            None,
            f"For {n_new:,} of the {len(tested):,} tested rows, nothing of the series is known a "
            "horizon before. There the naive forecasts predict as the baseline does, which makes "
            "them easier to beat.",
        )
