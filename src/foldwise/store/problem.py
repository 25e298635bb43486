"""Stored data as the fit stage takes it: in a run, and for a saved model's refit."""

from foldwise.config.metrics import Costs, Specs
from foldwise.config.resampling import Resampling
from foldwise.fit import Inputs, Problem
from foldwise.fit.inputs import ready_made_in
from foldwise.score import available_metrics, primary_metric
from foldwise.split import in_effect
from foldwise.store.data import StoredData
from foldwise.tasks import refusal


def stored_problem(
    data: StoredData,
    resampling: Resampling,
    seed: int,
    metrics: Specs,
    costs: Costs,
    prediction_interval: float | None,
) -> Problem:
    rows = data.rows
    has_interval = not refusal("prediction_interval", rows.task)
    return Problem(
        X=data.X,
        features=data.features,
        rows=rows,
        resampling=in_effect(resampling, rows),
        seed=seed,
        sources=tuple(data.record["sources"]),
        text=data.text,
        given=data.given,
        metrics=available_metrics(metrics, rows, costs),
        primary=primary_metric(metrics, rows, costs),
        prediction_interval=prediction_interval if has_interval else None,
    )


def stored_inputs(data: StoredData) -> Inputs:
    ready_made = ready_made_in(data.rows.roles)
    return Inputs(data.X, data.features, data.text, data.given, ready_made=ready_made)
