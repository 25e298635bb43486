"""Columns that carry no information: identifiers, constants and empty ones."""

from collections.abc import Iterator

import numpy as np

from foldwise.checks.inspection import Finding, Inspection, words_of
from foldwise.checks.remedies import listing

ID_WORDS = frozenset({"id", "uuid", "guid", "key", "#", "no", "nr", "number", "code", "name"})
_FEWEST_ROWS_FOR_ID = 20
_SHARE_DISTINCT = 0.95
_WIDEST_COUNTER = 2  # the span of its values, in rows


def id_like(data: Inspection) -> Iterator[Finding]:
    """Nearly unique labels, or whole numbers that count the rows or are named as an ID."""
    is_unique = data.n_distinct >= _SHARE_DISTINCT * len(data.sampled)
    if data.n < _FEWEST_ROWS_FOR_ID:
        return
    for feature in np.flatnonzero(is_unique & (data.is_label | data.is_whole)):
        source, sample = data.sources[feature], data.sample[feature]
        is_counter = np.nanmax(sample) < np.nanmin(sample) + _WIDEST_COUNTER * data.n
        if not (data.is_label[feature] or is_counter or _named_as_id(source)):
            continue
        values = data.X[:, feature]
        distinct = len(np.unique(values[~np.isnan(values)]))
        if distinct >= _SHARE_DISTINCT * data.n:
            yield Finding(
                source,
                f"{source!r} looks like an ID: it has {distinct:,} distinct values in "
                f"{data.n:,} rows. A model can learn the order of the file from it, which "
                f"new data will not share: {data.remedies.id}.",
            )


def _named_as_id(name: str) -> bool:
    words = words_of(name)
    return bool(words) and (words[-1] in ID_WORDS or words[0] == "id")


def all_missing(data: Inspection) -> Iterator[Finding]:
    features = np.flatnonzero(data.n_present == 0)
    for rows in data.blocks():
        features = features[np.isnan(data.X[rows, features]).all(axis=0)]
    empty = dict.fromkeys(data.sources[feature] for feature in features)
    if elsewhere := [name for name in data.dataset.filled_without_target if name in empty]:
        yield Finding(
            ", ".join(elsewhere),
            f"{listing(elsewhere)} {'are' if elsewhere[1:] else 'is'} filled only in the rows "
            "without a target, which are left out. foldwise does not join rows: copy these values "
            "into the rows that have a target.",
        )
    for source in (name for name in empty if name not in elsewhere):
        yield Finding(
            source,
            f"{source!r} is missing in all {data.n:,} rows, so it adds nothing. "
            f"Check the data, or {data.remedies.drop.format('it')}.",
        )


def constant(data: Inspection) -> Iterator[Finding]:
    """Find columns with one value. Those with missing values are spared: these may inform."""
    features = np.flatnonzero(data.n_distinct == 1)
    for rows in data.blocks():
        features = features[(data.X[rows, features] == data.X[0, features]).all(axis=0)]
    for source in dict.fromkeys(data.sources[feature] for feature in features):
        yield Finding(
            source,
            f"{source!r} has the same value in all {data.n:,} rows, so it adds nothing. "
            f"You can {data.remedies.drop.format('it')}.",
        )
