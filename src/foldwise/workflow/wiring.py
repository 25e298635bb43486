"""What the rules ask of a run: each job's inputs and resources."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foldwise.config.model import ModelConfig, Resources
from foldwise.config.run import BASELINE
from foldwise.fit.catalog import learner_entry
from foldwise.plan.frozen import FitJobs, Run
from foldwise.plan.outcomes import Compared
from foldwise.store.folder import MAIN_TABLES

LEADER = "leader"  # stands for a model's wildcard where the comparison picks the model
# On a cluster a model's job is tried this often, each time with twice the memory. One more,
# tiny, attempt then records the failure, so that the other models are still reported.
ATTEMPTS = 3
_BASE_MEMORY_MB = 1000
_MEMORY_PER_SOURCE_BYTE = 20
_STARTUP_MINUTES = 2


@dataclass(frozen=True)
class Wiring:
    run: Run
    is_main_process: bool
    is_launched: bool = False
    is_module: bool = False

    def result(self, name: str) -> str:
        return os.path.relpath(self.run.folder.out / name)

    def outcome(self, name: str) -> str:
        """The file in which a job leaves its outcome. `name` may hold wildcards."""
        return os.path.relpath(self.run.path / f"{name}.json")

    def log(self, name: str) -> str:
        return os.path.relpath(self.run.path / "logs" / f"{name}.log")

    def each_dataset(self, stage: str) -> list[str]:
        return [self.outcome(f"{stage}/{dataset}") for dataset in self.run.datasets]

    def sources(self, wildcards: Any) -> list[str]:
        """Only another workflow can make the data. Alone, a missing file is told as bad input."""
        settings = self.run.config.datasets[self.run.datasets[wildcards.dataset]]
        paths = [settings.path, settings.test_path] if self.is_module else []
        return [os.path.relpath(path) for path in paths if path]

    def fits(self, wildcards: Any) -> list[str]:
        prefix = f"fitted/{wildcards.dataset}/{wildcards.model}"
        return [self.outcome(f"{prefix}/{part}") for part in self._jobs(wildcards).pending]

    def scores(self, wildcards: Any) -> list[str]:
        return [self.outcome(f"scored/{wildcards.dataset}/{model}") for model in self.run.models]

    @property
    def finals(self) -> list[str]:
        models = {"best": [LEADER], "all": list(self.run.models), "none": []}
        return [
            self.outcome(f"finalized/{dataset}/{model}")
            for dataset in self.run.datasets
            for model in models[self.run.config.finalize]
        ]

    @property
    def plots(self) -> list[str]:
        parts = range(self.run.plan.plot_parts)
        return [self.outcome(f"drawn/{d}/{part}") for d in self.run.datasets for part in parts]

    @property
    def tables(self) -> list[str]:
        """Declared as outputs, so that the rules of another workflow can ask for them."""
        return [self.result(f"tables/{name}.parquet") for name in MAIN_TABLES]

    @property
    def retries(self) -> int:
        """None inside a cluster job, which would retry within the memory that it has."""
        return ATTEMPTS if self.run.plan.on_cluster and self.is_main_process else 0

    def priority(self, wildcards: Any) -> int:
        return self._jobs(wildcards).priority

    def threads(self, wildcards: Any) -> int:
        model = self._model(wildcards)
        takes_more = learner_entry(model).gains_from_threads and not model.steps
        is_last = wildcards.model == LEADER
        spare = self.run.plan.spare_threads if is_last and takes_more and not model.calibrate else 1
        return max(model.resources.threads, spare)

    def attempt(self, wildcards: Any, attempt: int) -> int:
        return attempt

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        if attempt > ATTEMPTS:
            return _BASE_MEMORY_MB
        return (self.resources(wildcards).mem_mb or self._usual_memory(wildcards)) * 2 ** (
            attempt - 1
        )

    def runtime(self, wildcards: Any) -> int | None:
        """A little over the model's limit, so that foldwise ends the job and can say why."""
        minutes = self.resources(wildcards).runtime_minutes
        return math.ceil(minutes) + _STARTUP_MINUTES if minutes else None

    def resources(self, wildcards: Any) -> Resources:
        return self._model(wildcards).resources

    def _model(self, wildcards: Any) -> ModelConfig:
        """The leader is known once the job's inputs exist, when Snakemake asks again."""
        models = self.run.config.models
        if wildcards.model != LEADER:
            return models[self.run.models[wildcards.model]]
        compared = Path(self.outcome(f"compared/{wildcards.dataset}"))
        ranked = Compared.read(compared).ranked if compared.exists() else []
        return models[ranked[0] if ranked else BASELINE]

    def _usual_memory(self, wildcards: Any) -> int:
        size = self.run.plan.source_bytes[self.run.datasets[wildcards.dataset]]
        return _BASE_MEMORY_MB + _MEMORY_PER_SOURCE_BYTE * size // 2**20

    def _jobs(self, wildcards: Any) -> FitJobs:
        dataset, model = self.run.datasets[wildcards.dataset], self.run.models[wildcards.model]
        return self.run.plan.jobs[dataset][model]
