"""Fit one model on its job's share of the splits, and store the predictions."""

import os
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from foldwise.config.designs import CURVE
from foldwise.config.model import ModelConfig
from foldwise.domain import Partition, Predictions
from foldwise.fit import Problem, StepCache, fit_split
from foldwise.jobs.context import fits_folder, problem_of, stored_data, told
from foldwise.plan.job import Job, is_out_of_space
from foldwise.plan.keys import designs_of
from foldwise.plan.outcomes import Checked, Fitted
from foldwise.store.batches import Batch, batches_of, stored_batches
from foldwise.store.folder import SKIP_RECORD
from foldwise.store.parts import FittedBatch, write_part
from foldwise.store.records import write_record

# A killed job loses at most this much work, and a job holds few predictions in memory.
_STORE_EVERY_SECONDS = 5.0
_LONGEST_MESSAGE = 300


class ModelFailure(Exception):
    """The model is at fault, and not the run."""


def fit_model(job: Job) -> None:
    data = stored_data(job)
    fits = fits_folder(job, job.model, data)
    skipped = told(job, Checked)[0].skipped[job.dataset]
    if job.model in skipped:
        if skipped[job.model]:
            write_record(fits / SKIP_RECORD, {})
        Fitted().write(job.output)
        return

    plan = job.run.plan
    designs = {design.name: design for design in designs_of(plan.config, job.dataset, data.record)}
    partitions = {name: data.partitions(name) for name in designs}
    share = batches_of(designs.values())[job.part :: plan.jobs[job.dataset][job.model].parts]
    stored = stored_batches(fits).files
    problem = problem_of(job, data)
    cache = StepCache(job.run.path / "steps") if job.model in plan.sharing_steps else None

    failure, unstored, stored_at = None, [], time.monotonic()
    failed_designs: dict[str, str] = {}
    try:
        with (
            model_at_work(job, job.model) as model,
            job.run.progress.open("ab", buffering=0) as progress,
        ):
            for batch in (batch for batch in share if batch not in stored):
                split = partitions[batch.design][batch.repeat]
                folds = range(batch.number, split.n_folds, designs[batch.design].batches)
                try:
                    if batch.design not in failed_designs:
                        unstored.append(_fit_batch(model, problem, batch, split, folds, cache))
                except Exception as error:
                    # Too few training rows for a learner say nothing against it on all of them.
                    if designs[batch.design].kind != CURVE or is_out_of_space(error):
                        raise
                    failed_designs[batch.design] = _one_line(type(error), error)
                progress.write(b".")
                if time.monotonic() - stored_at > _STORE_EVERY_SECONDS:
                    write_part(fits, unstored)
                    unstored, stored_at = [], time.monotonic()
    except ModelFailure as error:
        failure = str(error)
    if unstored:
        write_part(fits, unstored)
    Fitted(failure, job.log.relative_to(job.out).as_posix(), failed_designs).write(job.output)


@contextmanager
def model_at_work(job: Job, model: str) -> Iterator[ModelConfig]:
    """Give the model the job's threads, and turn whatever it raises into a `ModelFailure`."""
    if changed := job.run.plan.user_code[model].changed_files():
        raise ModelFailure(f"{changed[0]} changed during the run. Run the command again.")
    if job.threads > 1:
        threadpool_limits(job.threads)
        os.environ["OMP_NUM_THREADS"] = str(job.threads)  # for libraries that are not loaded yet
    settings = job.run.config.models[model].model_copy(deep=True)
    settings.resources.threads = job.threads
    try:
        yield settings
    except (Exception, SystemExit) as error:
        if is_out_of_space(error):
            raise
        traceback.print_exc()
        raise ModelFailure(_one_line(type(error), error)) from error


def _fit_batch(
    model: ModelConfig,
    problem: Problem,
    batch: Batch,
    split: Partition,
    folds: range,
    cache: StepCache | None,
) -> FittedBatch:
    fitted = FittedBatch(batch)
    with warnings.catch_warnings(record=True) as caught:
        for fold in folds:
            test = split.test(fold)
            try:
                fit = fit_split(model, problem, split.train(fold), test, batch.repeat, fold, cache)
            except Exception as error:
                error.add_note(
                    f"In repeat {batch.repeat}, fold {fold} of the {batch.design} splits."
                )
                raise
            repeats, in_fold = (np.full(len(test), n, np.int32) for n in (batch.repeat, fold))
            fitted.splits.append(
                Predictions(
                    repeats, in_fold, test, fit.predicted, fit.scores, fit.score_kind, fit.columns
                )
            )
            fitted.fit_seconds += fit.fit_seconds
            fitted.predict_seconds += fit.predict_seconds
            fitted.choices += [(fold, *choice) for choice in fit.choices]
    fitted.warnings = sorted({_one_line(warning.category, warning.message) for warning in caught})
    return fitted


def _one_line(kind: type, message: object) -> str:
    first_paragraph = str(message).strip().split("\n\n")[0]
    return f"{kind.__name__}: {' '.join(first_paragraph.split())}"[:_LONGEST_MESSAGE]
