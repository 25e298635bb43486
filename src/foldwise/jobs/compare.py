"""Compare the models of one dataset, from their summaries."""

from typing import Any

import pandas as pd

from foldwise.compare import compare_dataset
from foldwise.config.designs import MAIN
from foldwise.config.run import BASELINE
from foldwise.jobs.context import stored_data, told
from foldwise.jobs.evaluation import evaluation_of
from foldwise.jobs.handover import DatasetTables, ModelResults
from foldwise.plan.job import Job
from foldwise.plan.outcomes import Compared, Scored
from foldwise.score import Evaluation
from foldwise.store.data import StoredData
from foldwise.store.run_tables import run_table


def compare_models(job: Job) -> None:
    data = stored_data(job)
    evaluation = evaluation_of(job, job.dataset, data)
    scored = told(job, Scored)
    results = {
        outcome.model: ModelResults.beside(path)
        for path, outcome in zip(job.input["scored"], scored, strict=True)
        if outcome.status == "ok"
    }
    tables = compare_dataset(evaluation, [found.summary for found in results.values()])
    named, models = {"dataset": job.dataset}, job.run.config.models
    tables["models"] = run_table(
        "models",
        [
            vars(outcome) | named | {"learner": models[outcome.model].learner}
            for outcome in scored
            if outcome.status != "unused"
        ],
    )
    tables["checks"] = run_table("checks", [check | named for check in data.record["checks"]])
    tables["choices"] = run_table(
        "choices",
        [(job.dataset, model, *row) for model, found in results.items() for row in found.choices],
    )
    tables["datasets"] = run_table("datasets", [_describe(evaluation, data)])
    DatasetTables(tables).leave_beside(job.output)
    Compared(
        job.dataset,
        causes={outcome.model: outcome.causes for outcome in scored},
        failed=[outcome.model for outcome in scored if outcome.status == "failed"],
        ranked=_ranked(tables["leaderboard"], list(results)),
    ).write(job.output)


def _describe(evaluation: Evaluation, data: StoredData) -> dict[str, Any]:
    rows, partitions = evaluation.rows, evaluation.partitions[MAIN]
    return {
        "dataset": evaluation.dataset,
        "task": rows.task,
        "target": data.record["target"],
        "rows": len(rows.y),
        "features": len(data.features),
        "classes": rows.n_classes or None,
        "positive": None if rows.positive is None else data.record["classes"][rows.positive],
        "groups": None if rows.groups is None else int(rows.groups.max()) + 1,
        "scheme": evaluation.resampling.scheme,
        "folds": partitions[0].n_folds,
        "repeats": len(partitions),
        "metric": next(iter(evaluation.metrics)),
    }


def _ranked(leaderboard: pd.DataFrame, scored: list[str]) -> list[str]:
    """Best first, but the baseline last: it is a yardstick, and nothing to deploy."""
    names = dict.fromkeys([*leaderboard["model"], *scored])
    return sorted(names, key=lambda name: name == BASELINE)
