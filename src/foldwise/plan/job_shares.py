"""Cutting the remaining fits into jobs, and freezing the plan."""

import math
import uuid
from collections import Counter
from pathlib import Path

from foldwise import limits
from foldwise.config.run import Config
from foldwise.errors import InputError
from foldwise.files import write_json, write_text
from foldwise.fit.catalog import cost_of
from foldwise.plan.frozen import PLAN_FILE, FitJobs, Plan, Run
from foldwise.plan.stored_work import StoredWork, Work
from foldwise.store.digests import digest
from foldwise.store.folder import MAIN_TABLES, table_path
from foldwise.store.publish import RUN_FILE, refuse_foreign

# Enough submissions to spread a run over a cluster, and few enough that each is worth queueing.
_CLUSTER_JOBS = 20
_MOST_CLUSTER_JOBS_PER_MODEL = 10
_MOST_PLOT_JOBS = 3
_BUILTIN_BYTES = 100_000


def make_plan(
    found: StoredWork, cores: int, on_cluster: bool, *, list_all_jobs: bool = False
) -> Run:
    """`list_all_jobs` is for data that another rule may replace after the survey."""
    config = found.config
    sizes = {dataset: _source_bytes(config, dataset) for dataset in config.datasets}
    costs = [
        cost_of(config.models[work.model]) * len(work.pending) * sizes[work.dataset]
        for work in found.work
    ]
    total_cost, busy = sum(costs) or 1, sum(1 for work in found.work if work.pending)
    jobs: dict[str, dict[str, FitJobs]] = {dataset: {} for dataset in config.datasets}
    # The longest go first, so that no core idles at the end.
    for priority, (cost, work) in enumerate(
        sorted(zip(costs, found.work, strict=True), key=lambda pair: pair[0]), start=1
    ):
        parts = _count_parts(config, work, cost / total_cost, busy, cores, on_cluster)
        is_open = list_all_jobs or not found.data[work.dataset]
        pending = range(parts) if is_open else {position % parts for position in work.pending}
        jobs[work.dataset][work.model] = FitJobs(
            parts=parts, pending=sorted(pending), batches=len(work.pending), priority=priority
        )
    _refuse_too_many_jobs(jobs)
    plan = Plan(
        id=uuid.uuid4().hex[:10],
        config=config,
        working_folder=str(Path.cwd()),
        on_cluster=on_cluster,
        user_code=found.user_code,
        jobs=jobs,
        spare_threads=1 if on_cluster else max(1, cores // len(config.datasets)),
        plot_parts=max(1, min(cores // len(config.datasets), _MOST_PLOT_JOBS)),
        source_bytes=sizes,
        sharing_steps=_sharing_steps(config),
    )
    return Run(found.folder, plan)


def refuse_foreign_results(found: StoredWork) -> None:
    """Tell of the likely clashes now, rather than when all the fits are done."""
    out = found.folder.out
    paths = [out / RUN_FILE, out / "report.html", out / "methods.md"]
    paths += [out / f"tables/{name}.{kind}" for name in MAIN_TABLES for kind in ("csv", "parquet")]
    for dataset in found.config.datasets:
        paths += [table_path(out, kind, dataset) for kind in ("data", "splits")]
    refuse_foreign(found.folder, paths)


def freeze(found: StoredWork, run: Run) -> None:
    """Write the plan for the jobs to read. The caller holds the folder's lock."""
    for record in found.damaged:
        record.unlink(missing_ok=True)
    write_text(run.path / PLAN_FILE, run.plan.model_dump_json())
    write_json(run.folder.latest_plan, run.plan.id)
    found.hasher.save()


def _count_parts(
    config: Config, work: Work, share: float, busy: int, cores: int, on_cluster: bool
) -> int:
    per_job = config.datasets[work.dataset].resampling.folds_per_job
    if per_job != "auto":
        return max(1, math.ceil(work.total / per_job))
    if on_cluster:
        wanted = min(math.ceil(share * _CLUSTER_JOBS), _MOST_CLUSTER_JOBS_PER_MODEL)
    else:
        # Costs are rough, so while models are few any of them must be able to use every core.
        wanted = cores if busy < 8 * cores else math.ceil(share * 2 * cores)
    return max(1, min(wanted, work.total))


def _source_bytes(config: Config, dataset: str) -> int:
    path = config.datasets[dataset].path
    return Path(path).stat().st_size if path and Path(path).is_file() else _BUILTIN_BYTES


def _sharing_steps(config: Config) -> list[str]:
    firsts = {name: digest(model.steps[0]) for name, model in config.models.items() if model.steps}
    counts = Counter(firsts.values())
    return [name for name, first in firsts.items() if counts[first] > 1]


def _refuse_too_many_jobs(jobs: dict[str, dict[str, FitJobs]]) -> None:
    count = sum(len(cut.pending) for cuts in jobs.values() for cut in cuts.values())
    if count > limits.JOBS:
        raise InputError(
            f"This run has {count:,} jobs, over the limit of {limits.JOBS:,}. "
            "Put more folds into each. (resampling.folds_per_job)"
        )
