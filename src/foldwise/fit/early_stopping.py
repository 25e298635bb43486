"""The rows on which a booster stops early."""

from typing import Any

import numpy as np

from foldwise.config.model import ModelConfig
from foldwise.domain import Ints, Rows
from foldwise.fit.catalog import STOPPING_FOLDS
from foldwise.fit.fitted import FittedModel
from foldwise.fit.inner import inner_splits
from foldwise.fit.target import transformed
from foldwise.fit.training import FitContext
from foldwise.fit.weights import fit_weights
from foldwise.learners.boosters import Examples


def holdout(context: FitContext, rows: Rows) -> tuple[Ints, Ints]:
    return inner_splits(context, STOPPING_FOLDS, rows)[-1]  # by time, the latest


def stopping_params(
    model: ModelConfig,
    context: FitContext,
    fitted: FittedModel,
    rows: Rows,
    validation: tuple[Any, Rows] | None,
) -> dict[str, Any]:
    """Arguments of the booster's `fit`. A search gives `validation`: its inner fold's test rows."""
    if validation is None:
        return {"holdout": holdout(context, rows)}
    X, held_out = validation
    if fitted.classes is not None:
        labels = np.full(held_out.n_classes, -1)  # for a class that training lacked
        labels[fitted.classes] = fitted.labels
        y = labels[held_out.y]
    else:
        mean, sd = fitted.target_scale or (0, 1)
        y = (transformed(held_out.y, fitted.target_transform) - mean) / sd
    return {"validation": Examples(X, y, fit_weights(model, held_out))}
