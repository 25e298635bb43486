"""Compare the models of one dataset, from their summaries."""

from typing import Any

import pandas as pd

from foldwise.compare import compare_dataset
from foldwise.config.designs import MAIN
from foldwise.config.run import BASELINE
from foldwise.files import write_json
from foldwise.jobs.context import evaluation_of, hand_on, handed_on, outcomes, stored_data
from foldwise.score import Evaluation, choose_metrics
from foldwise.store.data import StoredData
from foldwise.store.run_tables import run_table
from foldwise.workflow.job import Job


def compare_models(job: Job) -> None:
    data = stored_data(job)
    evaluation = evaluation_of(job, job.dataset, data)
    scored = outcomes(job, "scored")
    handed = {
        outcome["model"]: handed_on(path)
        for path, outcome in zip(job.input["scored"], scored, strict=True)
        if outcome["status"] == "ok"
    }
    tables = compare_dataset(evaluation, [summary for summary, _ in handed.values()])

    named = {"dataset": job.dataset}
    learners = {name: model.learner for name, model in job.run.config.models.items()}
    tables["models"] = run_table(
        "models",
        [o | named | {"learner": learners[o["model"]]} for o in scored if o["status"] != "unused"],
    )
    tables["checks"] = run_table("checks", [check | named for check in data.record["checks"]])
    tables["choices"] = run_table(
        "choices",
        [(job.dataset, model, *row) for model, (_, rows) in handed.items() for row in rows],
    )
    tables["datasets"] = run_table("datasets", [_describe(evaluation, data)])
    hand_on(job, tables)
    write_json(
        job.output,
        named
        | {
            "causes": {outcome["model"]: outcome["causes"] for outcome in scored},
            "failed": [outcome["model"] for outcome in scored if outcome["status"] == "failed"],
            "ranked": _ranked(tables["leaderboard"], list(handed)),
        },
    )


def _describe(evaluation: Evaluation, data: StoredData) -> dict[str, Any]:
    rows, partitions = evaluation.rows, evaluation.partitions[MAIN]
    return {
        "dataset": evaluation.dataset,
        "task": rows.task,
        "target": data.record["target"],
        "rows": len(rows.y),
        "features": len(data.features),
        "classes": rows.classes and len(rows.classes),
        "positive": None
        if rows.classes is None or rows.positive is None
        else rows.classes[rows.positive],
        "groups": None if rows.groups is None else int(rows.groups.max()) + 1,
        "scheme": evaluation.resampling.scheme,
        "folds": partitions[0].n_folds,
        "repeats": len(partitions),
        "metric": choose_metrics(evaluation.metrics, rows)[0][0],
    }


def _ranked(leaderboard: pd.DataFrame, scored: list[str]) -> list[str]:
    """Best first, but the baseline last: it is a yardstick, and nothing to deploy."""
    names = dict.fromkeys([*leaderboard["model"], *scored])
    return sorted(names, key=lambda name: name == BASELINE)
