"""Metrics of the order in which scores put the rows: ROC AUC and average precision."""

from typing import NamedTuple

import numpy as np

from foldwise.domain import Floats, Ints
from foldwise.score.sample import Sample, defined_mean, ratio
from foldwise.score.subsets import Blocks, Resamples

# Resamples x rows x classes. Past it, a resample's value comes from each row's influence.
_MOST_EXACT_WORK = 20_000_000
_ROWS_WORTH_A_SORT_OF_THEIR_OWN = 50


class _Ranked(NamedTuple):
    """Rows by block and falling score. A run is a block's rows of one score."""

    order: Ints
    starts: Ints
    positives: Floats  # in each run
    negatives: Floats


def roc_auc(sample: Sample) -> Floats:
    return _both(sample)[0]


def average_precision(sample: Sample) -> Floats:
    return _both(sample)[1]


def placements(scores: Floats, is_positive: np.ndarray) -> Floats:
    """For each row, the share of the other class that it is rightly ordered against (DeLong)."""
    ranked = _rank(Blocks.whole(len(scores)), scores, is_positive)
    return _per_row(ranked, is_positive, *_run_placements(ranked))


def _both(sample: Sample) -> Floats:
    if "ranking" not in sample.shared:
        sample.shared["ranking"] = _macro_means(sample)
    return sample.shared["ranking"]


def _macro_means(sample: Sample) -> Floats:
    """Each class against the rest, averaged over the classes for which that is defined."""
    assert sample.scores is not None
    subsets, present = sample.subsets, np.flatnonzero(np.bincount(sample.actual))
    classes = present if sample.positive is None else [sample.positive]
    contrasts = (
        (np.ascontiguousarray(sample.scores[:, code]), sample.actual == code) for code in classes
    )
    if isinstance(subsets, Blocks):
        return defined_mean(np.array([_in_blocks(subsets, *one) for one in contrasts]), 0)
    assert isinstance(subsets, Resamples), "ranking metrics are not jackknifed"
    work = len(subsets.weights) * len(sample.actual) * len(classes)
    if len(present) < 2:
        return np.full((2, len(subsets.weights)), np.nan)
    if work <= _MOST_EXACT_WORK:
        return defined_mean(np.array([_resampled(subsets, *one) for one in contrasts]), 0)
    values, influences = np.zeros(2), np.zeros((2, len(sample.actual)))
    for contrast in contrasts:
        value, influence = _with_influences(subsets.parent, *contrast)
        values += value
        influences += influence
    changes = np.array([subsets.sum(influence) for influence in influences])
    return (values[:, None] + changes) / len(classes)


def _rank(blocks: Blocks, scores: Floats, is_positive: np.ndarray) -> _Ranked:
    falling = -scores
    if len(scores) >= _ROWS_WORTH_A_SORT_OF_THEIR_OWN * blocks.count:
        spans = zip(blocks.edges[:-1].tolist(), blocks.edges[1:].tolist(), strict=True)
        order = np.concatenate([falling[start:end].argsort() + start for start, end in spans])
    else:
        order = np.lexsort((falling, blocks.of_row))
    ordered = scores[order]
    is_start = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    is_start[blocks.edges[:-1]] = True
    starts = np.flatnonzero(is_start)
    positives = np.add.reduceat(is_positive[order].astype(np.float64), starts)
    return _Ranked(order, starts, positives, np.diff(starts, append=len(scores)) - positives)


def _in_blocks(blocks: Blocks, scores: Floats, is_positive: np.ndarray) -> Floats:
    _, starts, positives, negatives = _rank(blocks, scores, is_positive)
    hits = np.flatnonzero(positives)  # only runs with a positive row add to either metric
    found, tied, starts = positives[hits], negatives[hits], starts[hits]
    runs = Blocks(blocks.of_row[starts], blocks.count)
    n_positive = runs.sum(found)
    n_negative = blocks.sizes - n_positive
    true_calls = found.cumsum() - (n_positive.cumsum() - n_positive)[runs.of_row]
    calls = starts - blocks.edges[runs.of_row] + found + tied
    misordered = runs.sum(found * (calls - true_calls - tied / 2))
    return _finish(misordered, runs.sum(found * true_calls / calls), n_positive, n_negative)


def _resampled(resamples: Resamples, scores: Floats, is_positive: np.ndarray) -> Floats:
    order, starts, positives, _ = _rank(resamples.parent, scores, is_positive)
    hits = np.flatnonzero(positives)
    ends = np.append(starts[1:], len(scores))[hits]
    starts = starts[hits]

    def running(of_class: np.ndarray) -> tuple[Floats, Floats, Floats]:
        """The class's weight before each run, through it, and in all."""
        chosen = of_class[order]
        totals = np.zeros((chosen.sum() + 1, len(resamples.weights)))
        weights = resamples.weights.T[resamples.unit_of_row[order[chosen]]]
        np.cumsum(weights, axis=0, out=totals[1:])
        seen = np.concatenate([[0], chosen.cumsum()])
        return totals[seen[starts]], totals[seen[ends]], totals[-1]

    true_before, true_calls, n_positive = running(is_positive)
    false_before, false_calls, n_negative = running(~is_positive)
    found = true_calls - true_before
    misordered = np.einsum("rb,rb->b", found, false_before + false_calls) / 2
    precisions = np.einsum("rb,rb->b", found, true_calls / np.maximum(true_calls + false_calls, 1))
    return _finish(misordered, precisions, n_positive, n_negative)


def _finish(misordered: Floats, precisions: Floats, positive: Floats, negative: Floats) -> Floats:
    auc = 1 - ratio(misordered, positive * negative)
    return np.array([auc, ratio(precisions, positive * (negative > 0))])


def _with_influences(
    whole: Blocks, scores: Floats, is_positive: np.ndarray
) -> tuple[Floats, Floats]:
    """Both metrics, and their derivatives by each row's weight."""
    ranked = _rank(whole, scores, is_positive)
    positives, negatives = ranked.positives, ranked.negatives
    n_positive, n_negative = positives.sum(), negatives.sum()
    of_positive, of_negative = _run_placements(ranked)
    auc = positives @ of_positive / n_positive
    on_auc = ((of_positive - auc) / n_positive, (of_negative - auc) / n_negative)

    calls = (positives + negatives).cumsum()
    precision = positives.cumsum() / calls
    average = positives @ precision / n_positive
    gain = (positives * (1 - precision) / calls)[::-1].cumsum()[::-1]
    loss = (positives * precision / calls)[::-1].cumsum()[::-1]
    on_average = ((precision - average + gain) / n_positive, -loss / n_positive)
    influences = [_per_row(ranked, is_positive, *on) for on in (on_auc, on_average)]
    return np.array([auc, average]), np.array(influences)


def _run_placements(ranked: _Ranked) -> tuple[Floats, Floats]:
    positives, negatives = ranked.positives, ranked.negatives
    return (
        1 - ratio(negatives.cumsum() - negatives / 2, negatives.sum()),
        ratio(positives.cumsum() - positives / 2, positives.sum()),
    )


def _per_row(
    ranked: _Ranked, is_positive: np.ndarray, if_positive: Floats, if_negative: Floats
) -> Floats:
    run = np.empty(len(is_positive), dtype=np.intp)
    sizes = (ranked.positives + ranked.negatives).astype(np.intp)
    run[ranked.order] = np.repeat(np.arange(len(sizes)), sizes)
    return np.where(is_positive, if_positive[run], if_negative[run])
