"""The gate before the first fit: all that is wrong with the input is told at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from foldwise.config.run import BASELINE, Config
from foldwise.errors import InputError
from foldwise.fit import check_model, unsuited
from foldwise.jobs.context import stored_data, told
from foldwise.jobs.evaluation import evaluation_of
from foldwise.plan.job import Job
from foldwise.plan.outcomes import Checked, Prepared
from foldwise.score import check_evaluation, check_metrics
from foldwise.store.data import StoredData


def check_inputs(job: Job) -> None:
    config = job.run.config
    prepared = told(job, Prepared)
    problems = [problem for outcome in prepared for problem in outcome.problems]
    data = {o.dataset: stored_data(job, o) for o in prepared if not o.problems}

    with _gathering(problems):
        check_metrics([*config.metrics, *config.comparison.rope])
        for dataset, stored in data.items():
            with _gathering(problems, f"{dataset}: "):
                check_evaluation(evaluation_of(job, dataset, stored))

    skipped: dict[str, dict[str, str | None]] = {dataset: {} for dataset in data}
    for name, model in config.models.items():
        with _gathering(problems):
            check_model(name, model)
            reasons = _reasons_to_skip(config, name, data)
            if len(reasons) == len(prepared) and (
                reason := next(filter(None, reasons.values()), None)
            ):
                raise InputError(
                    f"{reason.rstrip('.')}. Remove the model or change it. (models.{name})"
                )
            for dataset, reason in reasons.items():
                skipped[dataset][name] = reason
    if problems:
        raise InputError(*dict.fromkeys(problems))
    Checked(skipped).write(job.output)


def _reasons_to_skip(
    config: Config, name: str, data: dict[str, StoredData]
) -> dict[str, str | None]:
    """No reason is given where the user kept the model to the other task."""
    model = config.models[name]
    reasons: dict[str, str | None] = {}
    for dataset, stored in data.items():
        if model.task not in (None, stored.rows.task):
            reasons[dataset] = None
        elif name != BASELINE and (reason := unsuited(model, stored.rows)):
            reasons[dataset] = reason
    return reasons


@contextmanager
def _gathering(problems: list[str], prefix: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems += [prefix + problem for problem in error.problems]
