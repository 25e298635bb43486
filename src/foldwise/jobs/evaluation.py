"""What the jobs that score and compare know of a dataset. No fit depends on it."""

from foldwise.plan.job import Job
from foldwise.plan.keys import designs_of
from foldwise.score import Evaluation, metrics_for, primary_reason
from foldwise.split import in_effect
from foldwise.store.data import StoredData


def evaluation_of(job: Job, dataset: str, data: StoredData) -> Evaluation:
    config = job.run.config
    resampling = in_effect(config.datasets[dataset].resampling, data.rows)
    designs = designs_of(config, dataset, data.record)
    return Evaluation(
        dataset=dataset,
        rows=data.rows,
        resampling=resampling,
        comparison=config.comparison,
        seed=config.seed,
        metrics=metrics_for(config.metrics, data.rows),
        reason=primary_reason(config.metrics, data.rows),
        designs=designs,
        partitions={d.name: data.partitions(d.name) for d in designs},
    )
