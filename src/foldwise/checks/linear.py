"""Finding a few numeric columns of which the target is a linear function."""

from collections.abc import Collection

import numpy as np

from foldwise.checks.association import beyond_chance
from foldwise.checks.inspection import Inspection
from foldwise.domain import Floats, Ints

_MOST_TERMS = 10
_MOST_STEPS = 60
_ROWS_PER_STEP = 4
_TOLERANCE = 1e-3  # of the target's spread; it allows for rounding in the file
_COLLINEAR = 1e-10


def exact_combination(data: Inspection, without: Collection[str]) -> dict[str, float]:
    """Each column's weight, or nothing where no few columns add up to the target."""
    if not data.rows.task_type.has_residuals:
        return {}
    allowed = np.array([source not in without for source in data.sources], bool)
    numbers = np.flatnonzero(data.is_number & (data.n_distinct > 1) & allowed)
    features, complete = _mostly_complete(data, numbers)
    columns = _unit_length(data.sample[features][:, complete])
    y = _unit_length(data.rows.y[data.sampled][complete])
    chosen = _prune(columns, y, _select_forward(columns, y))
    if not 2 <= len(chosen) <= _MOST_TERMS:
        return {}
    if not beyond_chance(y, len(features), len(chosen)):
        return {}
    return _confirm(data, np.sort(features[chosen]))


def _mostly_complete(data: Inspection, features: Ints) -> tuple[Ints, np.ndarray]:
    """The fullest features, as long as half the sample's rows have all of them."""
    features = features[np.argsort(-data.n_present[features], kind="stable")]
    complete = np.logical_and.accumulate(~np.isnan(data.sample[features]), axis=0)
    kept = int((complete.mean(axis=1) >= 0.5).sum())
    return features[:kept], np.logical_and.reduce(complete[:kept])


def _unit_length(values: Floats) -> Floats:
    """Centre along the last axis, and scale to length 1 without overflow."""
    tiny = np.finfo(float).tiny
    values = values / np.maximum(np.abs(values).max(axis=-1, keepdims=True), tiny)
    values -= values.mean(axis=-1, keepdims=True)
    return values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), tiny)


def _select_forward(columns: Floats, y: Floats) -> list[int]:
    """Add the column that lowers the residual most, until none is left; else give nothing."""
    basis = np.empty((min(_MOST_STEPS, len(columns), len(y) // _ROWS_PER_STEP), len(y)))
    unspanned = (columns**2).sum(axis=1)
    residual, chosen = y.copy(), []
    for step in range(len(basis)):
        gains = (columns @ residual) ** 2 / np.where(unspanned > _COLLINEAR, unspanned, np.inf)
        best = int(gains.argmax())
        if gains[best] == 0:
            break
        direction = columns[best] - (basis[:step] @ columns[best]) @ basis[:step]
        basis[step] = direction / np.linalg.norm(direction)
        unspanned -= (columns @ basis[step]) ** 2
        residual -= (residual @ basis[step]) * basis[step]
        chosen.append(best)
        if np.linalg.norm(residual) < _TOLERANCE:
            return chosen
    return []


def _prune(columns: Floats, y: Floats, chosen: list[int]) -> list[int]:
    """Drop the columns that later choices made needless."""
    gram, moments = columns[chosen] @ columns[chosen].T, columns[chosen] @ y
    kept = list(range(len(chosen)))
    for candidate in range(len(chosen)):
        rest = [other for other in kept if other != candidate]
        weights = np.linalg.lstsq(gram[np.ix_(rest, rest)], moments[rest])[0]
        if 1 - weights @ moments[rest] < _TOLERANCE**2:
            kept = rest
    return [chosen[position] for position in kept]


def _confirm(data: Inspection, features: Ints) -> dict[str, float]:
    table = np.vstack([data.X[:, features].T, data.rows.y])
    table = table[:, ~np.isnan(table).any(axis=0)]
    scales = np.abs(table).max(axis=1)
    table /= scales[:, None]
    table -= table.mean(axis=1, keepdims=True)
    columns, y = table[:-1], table[-1]
    weights = np.linalg.lstsq(columns @ columns.T, columns @ y)[0]
    errors = np.abs(y - weights @ columns)
    # Judged on typical rows too, since a few shared outliers can carry the whole variance.
    deviations = np.abs(y - np.median(y))
    typical = np.median(deviations[deviations > 0])
    if np.sqrt(np.mean(errors**2)) > _TOLERANCE * y.std() or np.median(errors) > typical / 100:
        return {}
    weights *= scales[-1] / scales[:-1]
    return {data.sources[f]: float(w) for f, w in zip(features, weights, strict=True)}
