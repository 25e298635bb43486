"""What the jobs that score and compare know of a dataset. No fit depends on it."""

from dataclasses import replace

from foldwise.config.designs import CURVE, MAIN
from foldwise.plan.job import Job
from foldwise.plan.keys import designs_of
from foldwise.score import Evaluation
from foldwise.split import SCHEMES, in_effect
from foldwise.store.data import StoredData


def evaluation_of(job: Job, dataset: str, data: StoredData) -> Evaluation:
    config = job.run.config
    resampling = in_effect(config.datasets[dataset].resampling, data.rows)
    designs = designs_of(config, dataset, data.record)
    if not SCHEMES[resampling.scheme].is_random:
        designs = [replace(d, repeats=1) if d.kind in (MAIN, CURVE) else d for d in designs]
    return Evaluation(
        dataset=dataset,
        rows=data.rows,
        resampling=resampling,
        comparison=config.comparison,
        seed=config.seed,
        metrics=config.metrics or None,
        designs=designs,
        partitions={d.name: data.partitions(d.name)[: d.repeats] for d in designs},
    )
