"""Quinlan's M5 model tree: a regression tree with a linear model in each leaf."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from foldwise.domain import Feature, Floats, Ints
from foldwise.learners.columns import known_values
from foldwise.learners.inputs import (
    NativeMixin,
    categorical_mask,
    prediction_inputs,
    regression_inputs,
)
from foldwise.learners.model_growth import Node, pruned_nodes, term_values
from foldwise.learners.parameters import require_count
from foldwise.learners.readable import level_text, number_text, tree_lines

# Levels are ordered by their mean target, which for rare levels would copy the target itself.
_FEWEST_ROWS_OF_A_LEVEL = 4
_MOST_LEVELS = 50


class ModelTree(NativeMixin, RegressorMixin, BaseEstimator):
    """A pruned and smoothed tree with linear leaves (Quinlan, 1992; Wang and Witten, 1997).

    A missing number counts as its column's training mean. A category's levels are ordered by their
    mean target and cut like a number; rare, unseen and missing levels count as one.

    Parameters
    ----------
    features : the columns of an encoded matrix; see `foldwise.learners.inputs`.
    min_leaf : the rows that each side of a test must hold.
    smoothing : the weight, in rows, of a node's model against its child's. 0 turns it off.
    """

    def __init__(
        self, features: Sequence[Feature] | None = None, *, min_leaf: int = 2, smoothing: int = 15
    ) -> None:
        self.features = features
        self.min_leaf = min_leaf
        self.smoothing = smoothing

    def fit(self, X: Any, y: Any) -> Self:
        require_count("min_leaf", self.min_leaf, at_least=1)
        require_count("smoothing", self.smoothing, at_least=0)
        X, y = regression_inputs(self, X, y)
        columns = known_values(X, self.features_)
        self.n_missing_ = np.isnan(columns).sum(axis=1)
        self.means_ = np.nansum(columns, axis=1) / np.maximum(len(y) - self.n_missing_, 1)
        self.level_ranks_ = [
            None if feature.levels is None else _level_ranks(column, y, len(feature.levels))
            for column, feature in zip(columns, self.features_, strict=True)
        ]
        self._complete(columns)
        nodes = pruned_nodes(columns, categorical_mask(self.features_), y, self.min_leaf)
        self.n_children_ = np.array([len(node.children) for node in nodes])
        self.first_child_ = 1 + self.n_children_.cumsum() - self.n_children_
        self.column_ = np.array([node.column for node in nodes])
        self.threshold_ = np.array([node.threshold for node in nodes])
        self.n_rows_ = np.array([node.n_rows for node in nodes])
        self.n_leaves_ = int((self.n_children_ == 0).sum())
        self._smooth(nodes)
        return self

    def predict(self, X: Any) -> Floats:
        columns = known_values(prediction_inputs(self, X), self.features_)
        self._complete(columns)
        predicted = np.empty(columns.shape[1])
        pending = [(0, np.arange(len(predicted)))]
        while pending:
            node, rows = pending.pop()
            if not self.n_children_[node]:
                used = np.flatnonzero(self.slopes_[node])
                values = term_values(columns, self.terms_[used], rows)
                predicted[rows] = self.intercepts_[node] + self.slopes_[node, used] @ values
            elif len(rows):
                above = columns[self.column_[node], rows] > self.threshold_[node]
                child = self.first_child_[node]
                pending += [(child, rows[~above]), (child + 1, rows[above])]
        return predicted

    def describe(self, class_names: Sequence[str] | None = None) -> str:
        """The tree and its leaves' smoothed models as text, in the columns' own units.

        `class_names` is ignored, so that all rule and tree learners can be called alike.
        """
        check_is_fitted(self)
        leaves: list[int] = []

        def test_text(node: int, branch: int) -> str:
            return self._test_text(self.column_[node], self.threshold_[node], above=bool(branch))

        def leaf_text(node: int) -> str:
            leaves.append(node)
            return f"model {len(leaves)} ({self.n_rows_[node]} rows)"

        lines = tree_lines(self.first_child_, self.n_children_, test_text, leaf_text)
        for number, node in enumerate(leaves, start=1):
            lines += ["", f"model {number} = {self.intercepts_[node]:.6g}"]
            lines += [
                f"    {'-' if slope < 0 else '+'} {abs(slope):.6g} * {self._term_text(*term)}"
                for term, slope in zip(self.terms_, self.slopes_[node], strict=True)
                if slope
            ]
        used = {*self.column_[self.n_children_ > 0], *self.terms_[:, 0].astype(int)}
        filled = [
            f"A missing {self.features_[column].name} counts as {self.means_[column]:.6g}."
            for column in sorted(used)
            if self.n_missing_[column] and self.level_ranks_[column] is None
        ]
        return "\n".join([*lines, "", *filled]).rstrip("\n")

    def _complete(self, columns: Floats) -> None:
        """Fill in missing numbers and turn codes into ranks, in place."""
        for column, mean, ranks in zip(columns, self.means_, self.level_ranks_, strict=True):
            if ranks is None:
                column[np.isnan(column)] = mean
            else:
                column[:] = ranks[np.fmax(column, -1).astype(np.intp)]

    def _smooth(self, nodes: list[Node]) -> None:
        """Blend the models on the way to each leaf into one, which is linear too."""
        terms = nodes[0].terms
        position = {term: at for at, term in enumerate(terms, start=1)}
        blended, left_over = np.zeros((len(nodes), 1 + len(terms))), np.ones(len(nodes))
        for index, node in enumerate(nodes):
            own = np.zeros(1 + len(terms))
            own[0] = node.model.intercept
            own[[position[term] for term in node.terms]] = node.model.slopes
            for child in self.first_child_[index] + np.arange(len(node.children)):
                size = nodes[child].n_rows
                share = left_over[index] * self.smoothing / (size + self.smoothing)
                blended[child] = blended[index] + share * own
                left_over[child] = left_over[index] - share
            blended[index] += left_over[index] * own
        used = np.flatnonzero(blended[self.n_children_ == 0, 1:].any(axis=0))
        self.terms_ = np.array(terms).reshape(-1, 2)[used]
        self.intercepts_, self.slopes_ = blended[:, 0].copy(), blended[:, 1 + used]

    def _term_text(self, column: float, threshold: float) -> str:
        if np.isinf(threshold):
            return self.features_[int(column)].name
        return f"[{self._test_text(int(column), threshold, above=True)}]"

    def _test_text(self, column: int, threshold: float, *, above: bool) -> str:
        feature, ranks = self.features_[column], self.level_ranks_[column]
        if ranks is None:
            return f"{feature.name} {'>' if above else '<='} {number_text(threshold)}"
        # List the side that the pooled levels are not on: the text then holds for any value.
        is_above = ranks > threshold
        codes = np.flatnonzero(is_above != is_above[-1]).tolist()
        listed = [level_text(feature, code) for code in codes]
        return (
            f"{feature.name} {'not in' if is_above[-1] == above else 'in'} {{{', '.join(listed)}}}"
        )


def _level_ranks(column: Floats, y: Floats, n_levels: int) -> Ints:
    """Each level's rank by mean target, and last the rank of the pooled levels."""
    codes = np.nan_to_num(column, nan=n_levels).astype(np.intp)
    sizes = np.bincount(codes, minlength=n_levels + 1)[:n_levels]
    common = (-sizes).argsort(kind="stable")[:_MOST_LEVELS]
    common = common[sizes[common] >= _FEWEST_ROWS_OF_A_LEVEL]
    group = np.full(n_levels + 1, len(common))
    group[common] = np.arange(len(common))
    group_sizes = np.bincount(group[codes], minlength=len(common) + 1)
    lift = np.bincount(group[codes], y - y.mean(), len(common) + 1) / np.maximum(group_sizes, 1)
    return lift.argsort(kind="stable").argsort()[group]
