"""Filling in a forecast's missing lags, for learners that would otherwise get the mean.

The mean of all series and times is far from any one value. A few such rows would flatten a linear
model, and get wild predictions themselves.
"""

from dataclasses import replace

import numpy as np

from foldwise.config.model import ModelConfig
from foldwise.domain import Ints
from foldwise.fit.catalog import learner_entry
from foldwise.fit.inputs import LATEST_VALUES
from foldwise.fit.pipeline.state import own_columns
from foldwise.fit.training import TrainingSet
from foldwise.roles import is_absent


def with_filled_lags(model: ModelConfig, data: TrainingSet) -> tuple[TrainingSet, Ints | None]:
    """The rows with their series' latest value for each missing lag, and the lags' positions.

    A series' first rows have no such value. They are left out, unless they are most of the rows.
    """
    inputs, takes = data.inputs, learner_entry(model).takes
    keeps_missing = (takes in ("nothing", "columns") or model.input == "frame") and not model.steps
    if keeps_missing or model.missing_indicators or LATEST_VALUES not in inputs.ready_made:
        return data, None
    own, names = own_columns(model, inputs)[0], data.rows.settings.get("lags", ())
    lags = own[[inputs.column_names[column] in names for column in own]]
    if not len(lags):
        return data, None
    has_past = ~is_absent(inputs.ready_made[LATEST_VALUES][inputs.positions])
    data = data.take(np.flatnonzero(has_past)) if has_past.mean() > 0.5 else data
    X, text = data.inputs.matrix_with_filled(lags), data.inputs.texts()
    return replace(data, inputs=replace(inputs, X=X, text=text, taken=None, ready_made={})), lags
