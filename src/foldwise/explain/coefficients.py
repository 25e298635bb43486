"""A linear model's coefficients, in the units of the user's columns.

They are read off the whole model, by changing one column at a time, so that scaling, encoding
and steps such as PCA need no unwinding.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from foldwise.compare.notes import join_notes
from foldwise.domain import Feature, Floats, Ints, Rows
from foldwise.explain.separation import Separation
from foldwise.fit.fitted import FittedModel
from foldwise.fit.inputs import Inputs
from foldwise.fit.target import TARGET_TRANSFORMS
from foldwise.fit.transforms import MissingFlags

INTERCEPT = "(intercept)"
_ROWS_AT_ONCE = 500
_ROWS_TO_CONFIRM = 50
_TOLERANCE = 1e-6  # of the spread of the model's output
_OF_MISSING = "A missing value adds this to the effect of the value that fills it in."

Term = tuple[int, int | None]  # a feature's position, and a level's


def coefficients_of(
    fitted: FittedModel, inputs: Inputs, rows: Rows, used: Ints
) -> list[dict[str, Any]]:
    """A record per class and `used` column or level; none if the model is not linear.

    A category's first level is its reference. With two classes the coefficients favour the
    positive one, and with more, each class over the first.
    """
    if not is_linear(fitted, rows) or _reads_text(fitted):
        return []
    learner = _last_estimator(fitted.learner)
    X, features = inputs.matrix(), inputs.features

    def output(probes: Floats) -> Floats:
        return linear_output(fitted, Inputs(probes, features), rows)

    terms, origin, steps = _terms(X, features)
    terms = [term for term in terms if term[0] in set(used.tolist())]
    at_origin = output(origin[None])
    changed = (_changed(origin, steps, part) for part in _in_parts(terms))
    slopes = np.concatenate([output(probes) for probes in changed]) - at_origin
    slopes[[level == origin[j] for j, level in terms]] = 0  # exactly, for a reference level
    slopes /= np.array([steps[j] if level is None else 1 for j, level in terms])[:, None]
    intercept = at_origin - _design(origin[None], terms) @ slopes

    sample = X[np.linspace(0, len(X) - 1, _ROWS_TO_CONFIRM).astype(int)]
    sample = np.where(np.isnan(sample), origin, sample)
    observed, expected = output(sample), intercept + _design(sample, terms) @ slopes
    if np.abs(observed - expected).max() > _TOLERANCE * (np.ptp(observed) or 1):
        return []

    names = [(INTERCEPT, None), *(_name(features[j], level) for j, level in terms)]
    scale = _scale_note(fitted)
    notes = [scale] * len(names)
    effects = [intercept, slopes]
    flagged = []
    if any(isinstance(step, MissingFlags) for step in fitted.transforms):
        flagged = [j for j in used.tolist() if 0 < np.isnan(X[:, j]).sum() < len(X)]
        names += [(f"{features[j].name}:missing", None) for j in flagged]
        notes += [f"{scale} {_OF_MISSING}" if scale else _OF_MISSING] * len(flagged)
        effects += _effects_of_flags(fitted, features, rows, origin, flagged)
    has_odds = isinstance(learner, LogisticRegression) and not fitted.calibrators
    sds = [np.nan, *(steps[j] if level is None else (X[:, j] == level).std() for j, level in terms)]
    sds += [np.isnan(X[:, j]).std() for j in flagged]
    records = []
    for k, (favoured, values) in enumerate(
        zip(favoured_classes(fitted, rows), np.vstack(effects).T.tolist(), strict=False)
    ):
        separations: list[str | None] = [None] * len(names)
        if favoured is not None:
            pair = Separation.between(rows, favoured, reference_class(fitted, rows))
            separations[1:] = [pair.of_term(X[:, j], features[j], level) for j, level in terms]
            separations += [pair.of_missing(X[:, j]) for j in flagged]
            if not any(separations):
                separations = [pair.of_model(output(X)[:, k])] * len(names)
        records += [
            {
                "column": column,
                "level": level,
                "coefficient": value,
                "standardized": float(value * sds[position]) if position else None,
                "class": favoured,
                "odds_ratio": _odds(value) if has_odds and position else None,
                "penalty": penalty_of(learner),
                "note": join_notes(notes[position], separations[position]),
            }
            for position, ((column, level), value) in enumerate(zip(names, values, strict=True))
        ]
    return records


def is_linear(fitted: FittedModel, rows: Rows) -> bool:
    """Whether its learner is linear, and `linear_output` can probe it."""
    has_scores = rows.has_classes and hasattr(fitted.learner, "decision_function")
    suits_task = has_scores or rows.task_type.has_residuals
    has_coefficients = hasattr(_last_estimator(fitted.learner), "coef_")
    return suits_task and has_coefficients and not fitted.takes_given


def penalty_of(learner: Any) -> str:
    """The regularisation, which pulls the coefficients towards 0."""
    params = learner.get_params(deep=False) if hasattr(learner, "get_params") else {}
    name = next((name for name in ("C", "alpha") if name in params), None)
    if type(learner).__name__ == "LinearRegression" or params.get("penalty", "l2") is None:
        return "none"
    if name is None or not type(learner).__module__.startswith("sklearn."):
        return f"that of {type(learner).__name__}"
    if params[name] == (np.inf if name == "C" else 0):
        return "none"
    share_of_l1 = {"l1": 1, "l2": 0}.get(params.get("penalty", ""), params.get("l1_ratio"))
    if share_of_l1 is None:
        share_of_l1 = "Lasso" in type(learner).__name__
    kind = {0: "L2 (ridge)", 1: "L1 (lasso)"}.get(share_of_l1, f"elastic net, {share_of_l1:g} L1")
    return f"{kind}, {name} = {params[name]:g}"


def _last_estimator(learner: Any) -> Any:
    while inner := getattr(learner, "steps", None) or getattr(learner, "best_estimator_", None):
        learner = inner[-1][1] if isinstance(inner, list) else inner
    return learner


def _reads_text(fitted: FittedModel) -> bool:
    """A step that makes a frame could take text, and lists the columns that it does take."""
    readers = (step for step in fitted.transforms if hasattr(step, "transform_with"))
    return any(getattr(step, "text", True) for step in readers)


def _scale_note(fitted: FittedModel) -> str | None:
    name = fitted.target_transform
    if name is None or TARGET_TRANSFORMS[name].standardizes:
        return None
    return f"In the units of {name} of the target."


class _FlagsOff(MissingFlags):
    def transform(self, X: Floats) -> Floats:
        return np.hstack([X, np.zeros((len(X), len(self.columns)))])


def _effects_of_flags(
    fitted: FittedModel,
    features: tuple[Feature, ...],
    rows: Rows,
    origin: Floats,
    flagged: list[int],
) -> Iterator[Floats]:
    """What each column's missing indicator adds, with the same value filled in."""
    steps = [_FlagsOff(s.columns) if isinstance(s, MissingFlags) else s for s in fitted.transforms]
    unflagged = replace(fitted, transforms=steps)

    def effect(probe: Floats) -> Floats:
        inputs = Inputs(probe[None], features)
        return linear_output(fitted, inputs, rows) - linear_output(unflagged, inputs, rows)

    of_empty_columns = effect(origin)
    for j in flagged:
        yield effect(np.where(np.arange(len(origin)) == j, np.nan, origin)) - of_empty_columns


def linear_output(fitted: FittedModel, inputs: Inputs, rows: Rows) -> Floats:
    """A column per favoured class, or one of predictions, still on any log or root scale."""
    encoded = fitted.transform(inputs)
    if not rows.has_classes:
        mean, sd = fitted.target_scale or (0, 1)
        return np.asarray(fitted.learner.predict(encoded), float).reshape(-1, 1) * sd + mean
    values = np.asarray(fitted.learner.decision_function(encoded), float).reshape(len(inputs), -1)
    if values.shape[1] == 1:
        values = np.column_stack([np.zeros(len(values)), values])
    order = np.asarray(getattr(fitted.learner, "classes_", fitted.labels)).tolist()
    values = values[:, [order.index(label) for label in np.asarray(fitted.labels).tolist()]]
    reference = int(rows.positive == 0)
    return np.delete(values - values[:, [reference]], reference, axis=1)


def favoured_classes(fitted: FittedModel, rows: Rows) -> list[str | None]:
    if fitted.classes is None or rows.classes is None:
        return [None]
    codes = fitted.classes[1:] if rows.positive is None else [rows.positive]
    return [rows.classes[code] for code in codes]


def reference_class(fitted: FittedModel, rows: Rows) -> int:
    return int(np.asarray(fitted.classes)[0]) if rows.positive is None else 1 - rows.positive


def _terms(X: Floats, features: tuple[Feature, ...]) -> tuple[list[Term], Floats, Floats]:
    """What has a coefficient, a typical row, and a step in each column that is safe to take."""
    terms: list[Term] = []
    origin, steps = np.full(len(features), np.nan), np.ones(len(features))
    for j, feature in enumerate(features):
        values = X[~np.isnan(X[:, j]), j]
        if not len(values):
            continue
        if feature.levels is None:
            origin[j], steps[j] = values.mean(), values.std() or 1
            terms.append((j, None))
        else:
            origin[j] = values.min()
            terms += [(j, int(level)) for level in np.unique(values)]
    return terms, origin, steps


def _in_parts(terms: list[Term]) -> Iterator[list[Term]]:
    return (terms[start : start + _ROWS_AT_ONCE] for start in range(0, len(terms), _ROWS_AT_ONCE))


def _changed(origin: Floats, steps: Floats, terms: list[Term]) -> Floats:
    probes = np.tile(origin, (len(terms), 1))
    for probe, (j, level) in zip(probes, terms, strict=True):
        probe[j] = origin[j] + steps[j] if level is None else level
    return probes


def _design(X: Floats, terms: list[Term]) -> Floats:
    return np.column_stack([X[:, j] if level is None else X[:, j] == level for j, level in terms])


def _name(feature: Feature, level: int | None) -> tuple[str, str | None]:
    return feature.name, None if level is None or not feature.levels else feature.levels[level]


def _odds(coefficient: float) -> float | None:
    with np.errstate(over="ignore"):
        ratio = float(np.exp(coefficient))
    return ratio if np.isfinite(ratio) else None
