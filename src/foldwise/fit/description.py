"""A fitted model's rules or tree as text, in the user's names and units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldwise.fit.fitted import FittedModel
from foldwise.fit.transforms import ScaledNumbers, SparseRows
from foldwise.learners.inputs import NativeMixin

_DEEPEST = 4


def describe(estimator: FittedModel, classes: Sequence[str] | None) -> str | None:
    """The text, or None for a learner that has no readable form."""
    if estimator.takes_given:  # only the estimator knows what it did with its columns
        return None
    learner, names = estimator.learner, None
    if classes is not None and estimator.classes is not None:
        is_swapped = np.array_equal(np.asarray(estimator.labels), [1, 0])
        names = [classes[code] for code in estimator.classes[:: -1 if is_swapped else 1]]
    if isinstance(learner, NativeMixin) and hasattr(learner, "describe"):
        text = learner.describe(names) if names else learner.describe()
    elif isinstance(learner, DecisionTreeClassifier | DecisionTreeRegressor):
        text = "\n".join(_Tree(estimator, names).lines(node=0, depth=0))
    else:
        return None
    if estimator.target_transform and isinstance(learner, NativeMixin):
        text += f"\n\nThe values shown are those of {estimator.target_transform}(target)."
    if estimator.threshold is not None or estimator.calibrators:
        text += "\n\nThe model's calibration or threshold may overrule the classes shown."
    return text


@dataclass
class _Tree:
    model: FittedModel
    class_names: list[str] | None

    def lines(self, node: int, depth: int) -> Iterator[str]:
        tree = self.model.learner.tree_
        if tree.children_left[node] < 0:
            yield self._outcome(node)
            return
        children = tree.children_left[node], tree.children_right[node]
        tests = self._tests(tree.feature[node], tree.threshold[node])
        for child, test in zip(children, tests, strict=True):
            line = "|   " * depth + test
            if tree.children_left[child] < 0:
                yield f"{line}: {self._outcome(child)}"
            elif depth + 1 == _DEEPEST:
                yield f"{line}: {self._outcome(child)}, split further"
            else:
                yield line
                yield from self.lines(child, depth + 1)

    def _outcome(self, node: int) -> str:
        tree = self.model.learner.tree_
        value, n_rows = tree.value[node, 0], tree.n_node_samples[node]
        if self.class_names:
            outcome = self.class_names[value.argmax()]
        else:
            digits = 12 if self.model.target_scale else 6
            outcome = f"{self.model.in_target_units(value[0]):.{digits}g}"
        return f"{outcome} ({n_rows} {'row' if n_rows == 1 else 'rows'})"

    def _tests(self, column: int, cut: float) -> tuple[str, str]:
        if self.model.input_names is not None:
            name = self.model.input_names[column]
        else:
            *earlier, encoder = (t for t in self.model.transforms if not isinstance(t, SparseRows))
            if column >= len(encoder.numbers_):
                name, level = encoder.hot_levels()[column - len(encoder.numbers_)]
                return f"{name} != {level}", f"{name} = {level}"
            source = encoder.numbers_[column]
            name = encoder.features_[source].name
            if earlier and isinstance(earlier[-1], ScaledNumbers):
                cut = _unscaled(earlier[-1], source, cut)
        return f"{name} <= {cut:.6g}", f"{name} > {cut:.6g}"


def _unscaled(step: ScaledNumbers, column: int, cut: float) -> float:
    row = step.scaler.inverse_transform(np.full((1, len(step.columns)), cut))[0]
    return float(row[step.columns == column][0])
