"""Users' own functions as metrics."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from math import inf, isfinite
from numbers import Real
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from foldwise.config.metrics import MetricConfig
from foldwise.domain import Floats, Ints, Rows
from foldwise.errors import InputError
from foldwise.roles import metric_array
from foldwise.saved_names import unpickle
from foldwise.score.names import tasks_of
from foldwise.score.properties import Metric
from foldwise.score.samples.sample import Sample

_MOST_ROWS_TRIED = 1_000
_MOST_CHARACTERS = 200
_COPIES, _GROWTH = 4, 1.9  # a sum grows 4 times with 4 copies of each row, and its root 2 times
_ROUNDING = 1e-9


class UsersCode:
    """Calls a user's code on each subset. Where it fails, the score is NaN and `error` says why."""

    def __init__(self, entry: MetricConfig, rows: Rows) -> None:
        self.entry, self.rows, self.columns = entry, rows, entry.columns or {}
        self.labels = None if rows.classes is None else typed_labels(rows.classes, entry.labels)
        self.error: str | None = None

    @cached_property
    def function(self) -> Callable[..., Any]:
        """The user's function, loaded late so that a fit depends only on the metrics it uses."""
        try:
            if self.entry.pickle:
                function = unpickle(Path(self.entry.pickle).read_bytes())
            else:
                function = resolve_name(self.entry.source)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{self.entry.source} cannot be imported: {_describe(error)}. "
                "Check the name, and that `python_path` holds its folder."
            ) from error
        if not callable(function):
            raise InputError(f"{self.entry.source} is not a function.")
        return function

    def call(self, sample: Sample, rows: Ints, **arrays: np.ndarray) -> Any:
        raise NotImplementedError

    def __call__(self, sample: Sample) -> Floats:
        values = self.unbounded(sample)
        lowest, highest = self.entry.range or (-inf, inf)
        inside = np.clip(values, lowest, highest)
        is_outside = np.abs(values - inside) > _ROUNDING * (1 + np.abs(inside))
        if is_outside.any():
            self.error = (
                f"{self.entry.source} returned {values[is_outside][0]:g}, "
                f"outside its `range` of {lowest:g} to {highest:g}"
            )
        return np.where(is_outside, np.nan, inside)

    def unbounded(self, sample: Sample) -> Floats:
        self.function  # noqa: B018  (an error in loading is no undefined score)

        def score(rows: Ints, weights: Floats) -> float:
            arrays = {} if sample.subsets.weights is None else {"sample_weight": weights}
            for keyword, column in self.columns.items():
                arrays[keyword] = sample.role(metric_array(column), rows)
            try:
                return self._number(self.call(sample, rows, **arrays))
            except (Exception, SystemExit) as error:
                self.error = f"{self.entry.source} raised {_describe(error)}"
                return np.nan

        with warnings.catch_warnings(action="ignore"):  # one for each of a thousand resamples
            return sample.each(score)

    def check(self, rows: Rows, needs: str) -> None:
        """Try it on made-up predictions, before any fit."""
        if rows.weights is not None and not _takes(self.function, "sample_weight"):
            raise InputError(
                f"{self.entry.source} cannot take the rows' weights. "
                "Give it an argument `sample_weight`."
            )
        if np.isnan([self.unbounded(trial) for trial in trials(rows, needs)]).all():
            raise InputError(f"On trial predictions, {self.error}. {self.how_it_is_called(needs)}")

    def is_total(self, needs: str) -> bool:
        """Whether its value grows where each row is there several times."""
        error, growth = self.error, []
        for trial in trials(self.rows, needs):
            copies = np.tile(trial.row, _COPIES)
            scores = None if trial.scores is None else trial.scores[copies]
            larger = Sample.whole(trial.rows.take(copies), trial.predicted[copies], scores)
            once, often = (abs(self.unbounded(one)[0]) for one in (trial, larger))
            growth += [often / once] if once > _ROUNDING else []
        self.error = error
        return bool(growth) and all(times > _GROWTH for times in growth)

    def how_it_is_called(self, needs: str) -> str:
        raise NotImplementedError

    def as_metric(self, description: str, **properties: Any) -> Metric:
        unknown: dict[str, Any] = {"range": (-inf, inf), "has_usual_rope": False, "usual": False}
        return Metric(
            description,
            self,
            tasks_of(self.entry),
            undefined="no test row counts",
            last_error=lambda: self.error,
            is_total=cache(lambda: self.is_total(properties["needs"])),
            columns=tuple(self.columns.values()),
            **(unknown | properties),
        )

    def _number(self, value: Any) -> float:
        if getattr(value, "shape", None) == ():
            value = value.item()
        if isinstance(value, Real) and isfinite(value):
            return float(value)
        shown = value if value is None or isinstance(value, Real) else f"a {type(value).__name__}"
        self.error = f"{self.entry.source} returned {shown}, not one finite number"
        return np.nan


class UsersFunction(UsersCode):
    """Calls f(y_true, y_pred[, sample_weight]), with other settings as keyword arguments."""

    def __init__(self, entry: MetricConfig, rows: Rows) -> None:
        super().__init__(entry, rows)
        self.takes_scores = entry.needs not in (None, "labels")
        # With scores, y_true is the position of the actual class's column, as libraries expect.
        self.codes = np.arange(rows.n_classes)
        if rows.positive is not None:
            self.codes = (self.codes == rows.positive).astype(np.intp)
        self.coding = self.codes if self.takes_scores else self.labels

    @cached_property
    def ordering(self) -> dict[str, Any]:
        """An ordered target's classes as `labels`, for a function whose value that changes."""
        ranks = class_ranks(self.rows)
        if ranks is None or self.takes_scores or not _takes(self.function, "labels"):
            return {}
        assert self.labels is not None
        ordering, values = {"labels": self.labels[ranks.argsort()]}, []
        for given in ({}, ordering):
            other = UsersFunction(self.entry, self.rows)
            other.ordering = given
            values.append(other.unbounded(trials(self.rows, "labels")[0]))
        return {} if np.isnan(values[1]).all() or np.allclose(values[0], values[1]) else ordering

    def call(self, sample: Sample, rows: Ints, **arrays: np.ndarray) -> Any:
        actual, predicted = sample.actual[rows], sample.predicted[rows]
        if self.coding is not None:
            actual, predicted = self.coding[actual], self.coding[predicted]
        if self.takes_scores:
            assert sample.scores is not None
            columns = slice(None) if sample.positive is None else sample.positive
            predicted = sample.scores[rows, columns]
        return self.function(actual, predicted, **arrays, **self.ordering, **self.entry.settings)

    def check(self, rows: Rows, needs: str) -> None:
        super().check(rows, needs)
        if self.coding is None:
            return
        # Comparing names with numbers raises nothing: it just finds no row of the class.
        other = UsersFunction(self.entry, rows)
        other.coding = self.labels if self.takes_scores else self.codes
        if not self._heeds_y_true(rows, needs) and other._heeds_y_true(rows, needs):
            raise InputError(
                f"{self.entry.source} gives the same value whatever the actual classes are. "
                f"{self.how_it_is_called(needs)}"
            )

    def how_it_is_called(self, needs: str) -> str:
        if self.labels is None:
            given = "arrays of the actual and the predicted numbers"
        elif not self.takes_scores:
            given = f"arrays of classes such as {self.labels.tolist()[0]!r} (`needs: labels`)"
        elif len(self.labels) == 2:
            positive = self.labels.tolist()[self.codes.argmax()]
            given = f"y_true as 1 for {positive!r} and else 0, and y_pred as that class's {needs}"
        else:
            given = f"y_pred as a column of {needs} per class, and y_true as the right column"
        keywords = "".join(f", {keyword}=..." for keyword in self.columns)
        return f"It is called as f(y_true, y_pred{keywords}), with {given}."

    def _heeds_y_true(self, rows: Rows, needs: str) -> bool:
        trial = trials(rows, needs)[0]
        shifted = [(trial.actual + shift) % rows.n_classes for shift in (0, 1)]
        values = [self.unbounded(replace(trial, actual=y)) for y in (*shifted, trial.predicted)]
        return len(np.unique(values)) > 1


def function_metric(entry: MetricConfig, rows: Rows) -> Metric:
    return UsersFunction(entry, rows).as_metric(
        f"the function {entry.source}",
        needs=entry.needs or "labels",
        higher_is_better=entry.higher_is_better,
    )


def typed_labels(classes: Sequence[str], given: Sequence[Any] | None = None) -> np.ndarray:
    """The classes as pandas would read them: booleans, numbers or text."""
    by_text = {str(label): label for label in given or ()}
    if set(classes) <= set(by_text):
        return np.array([by_text[name] for name in classes])
    if sorted(name.casefold() for name in classes) == ["false", "true"]:
        return np.array([name.casefold() == "true" for name in classes])
    for kind in (int, float):
        with suppress(ValueError):
            numbers = [kind(name) for name in classes]
            if len(set(numbers)) == len(classes) and all(map(isfinite, numbers)):
                return np.array(numbers)
    return np.array(classes)


def class_ranks(rows: Rows) -> Ints | None:
    """Each class's place in the target's order. Numbers have one, and two classes need none."""
    classes = rows.classes or ()
    if rows.order is not None:
        return np.array([rows.order.index(name) for name in classes])
    labels = typed_labels(classes)
    is_ordered = len(classes) == 2 or (len(classes) > 2 and labels.dtype.kind != "U")
    return labels.argsort().argsort() if is_ordered else None


def trials(rows: Rows, needs: str) -> list[Sample]:
    """Some of the rows, with the made-up predictions of a fair model and of a poor one."""
    random = np.random.default_rng(0)
    counting = np.arange(len(rows.y)) if rows.weights is None else np.flatnonzero(rows.weights)
    chosen = random.permutation(counting)[:_MOST_ROWS_TRIED]
    if rows.has_classes:
        chosen = np.union1d(chosen, counting[np.unique(rows.y[counting], return_index=True)[1]])
    rows = rows.take(chosen)
    n, y = len(chosen), rows.y.astype(rows.y_dtype)
    samples = []
    for skill in (0.7, 0.2):
        predicted, scores = skill * y + (1 - skill) * random.permutation(y), None
        if rows.has_classes:
            odds = random.uniform(0.1, 1, (n, rows.n_classes))
            odds[np.arange(n), rows.y] += skill / 2
            predicted = odds.argmax(1)
            scores = None if needs == "labels" else odds / odds.sum(1, keepdims=True)
        samples.append(Sample.whole(rows, predicted, scores))
    return samples


def _takes(function: Callable[..., Any], argument: str) -> bool:
    """Whether the function names the argument. `**kwargs` may swallow it, so does not count."""
    try:
        return argument in inspect.signature(function).parameters
    except (TypeError, ValueError):
        return False


def _describe(error: BaseException) -> str:
    words = " ".join(str(error).split()).rstrip(".")[:_MOST_CHARACTERS]
    return f"{type(error).__name__}: {words}" if words else type(error).__name__
