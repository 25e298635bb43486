"""Columns that have nothing to teach: identifiers, constants and empty ones."""

from collections.abc import Iterator

import numpy as np

from foldwise.checks.inspection import Finding, Inspection, words_of
from foldwise.checks.remedies import DROP

ID_WORDS = frozenset({"id", "uuid", "guid", "key", "#", "no", "nr", "number", "code", "name"})
_FEWEST_ROWS_FOR_ID = 20
_SHARE_DISTINCT = 0.95
_WIDEST_COUNTER = 2  # the span of its values, in rows


def id_like(evidence: Inspection) -> Iterator[Finding]:
    """Nearly unique labels, or whole numbers that count the rows or are named as an ID."""
    is_unique = evidence.n_distinct >= _SHARE_DISTINCT * len(evidence.sampled)
    if evidence.n < _FEWEST_ROWS_FOR_ID:
        return
    for feature in np.flatnonzero(is_unique & (evidence.is_label | evidence.is_whole)):
        source, sample = evidence.sources[feature], evidence.sample[feature]
        is_counter = np.nanmax(sample) < np.nanmin(sample) + _WIDEST_COUNTER * evidence.n
        if not (evidence.is_label[feature] or is_counter or _named_as_id(source)):
            continue
        values = evidence.X[:, feature]
        distinct = len(np.unique(values[~np.isnan(values)]))
        if distinct >= _SHARE_DISTINCT * evidence.n:
            yield Finding(
                source,
                f"{source!r} looks like an ID: it has {distinct:,} distinct values in "
                f"{evidence.n:,} rows. A model can learn the order of the file from it, which "
                f"new data will not share. Name it as `id`, or list it under {DROP}.",
            )


def _named_as_id(name: str) -> bool:
    words = words_of(name)
    return bool(words) and (words[-1] in ID_WORDS or words[0] == "id")


def all_missing(evidence: Inspection) -> Iterator[Finding]:
    features = np.flatnonzero(evidence.n_present == 0)
    for rows in evidence.blocks():
        features = features[np.isnan(evidence.X[rows, features]).all(axis=0)]
    for source in dict.fromkeys(evidence.sources[feature] for feature in features):
        yield Finding(
            source,
            f"{source!r} is missing in all {evidence.n:,} rows, so it adds nothing. "
            f"Check the file and read.missing, or list it under {DROP}.",
        )


def constant(evidence: Inspection) -> Iterator[Finding]:
    """One value throughout. A column with gaps is spared: being missing may tell something."""
    features = np.flatnonzero(evidence.n_distinct == 1)
    for rows in evidence.blocks():
        features = features[(evidence.X[rows, features] == evidence.X[0, features]).all(axis=0)]
    for source in dict.fromkeys(evidence.sources[feature] for feature in features):
        yield Finding(
            source,
            f"{source!r} has the same value in all {evidence.n:,} rows, so it adds nothing. "
            f"You can list it under {DROP}.",
        )
