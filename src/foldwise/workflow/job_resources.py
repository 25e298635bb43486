"""What a job asks for. A rule's resources replace a profile's defaults, so they start there."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from foldwise.config.model import Resources
from foldwise.workflow import attempts
from foldwise.workflow.wiring import Wiring

_BASE_MEMORY_MB = 1000
_MEMORY_PER_SOURCE_BYTE = 20
_STARTUP_MINUTES = 2


@dataclass(frozen=True)
class _Request:
    own: Resources
    usual_memory: int
    threads: int
    earlier: attempts.JobHistory
    default: Callable[[str], Any]

    def mem_mb(self) -> int:
        given = self.default("mem_mb")
        return self._memory(given if isinstance(given, int) else 0)

    def mem_mb_per_cpu(self) -> int | None:
        """Slurm's executor prefers this, where a site sets it."""
        given = self.default("mem_mb_per_cpu")
        return math.ceil(self._memory(given * self.threads) / self.threads) if given else None

    def runtime(self) -> int | None:
        """A little over the model's limit, so that foldwise ends the job and can say why."""
        limit = self.own.runtime_minutes
        first = math.ceil(limit) + _STARTUP_MINUTES if limit else self.default("runtime")
        if self.earlier.is_given_up or isinstance(first, str):
            return first
        return self.earlier.minutes(first)

    def gpu(self) -> int | None:
        return (not self.earlier.is_given_up and self.own.gpus) or self.default("gpu")

    def _memory(self, default: int) -> int:
        if self.earlier.is_given_up:
            return default or _BASE_MEMORY_MB
        return self.earlier.memory(self.own.mem_mb or max(default, self.usual_memory))


def resources_of(flow: Wiring, defaults: Mapping[str, Any] | None) -> dict[str, Callable]:
    """For the `resources` of each rule that a cluster may run."""

    def resource(name: str) -> Callable:
        def evaluate(
            wildcards: Any, input: Any, attempt: int, threads: int, rulename: str, async_run: Any
        ) -> Any:
            def default(key: str) -> Any:
                if not defaults or key not in defaults:
                    return None
                facts = {"attempt": attempt, "threads": threads, "rulename": rulename}
                return (
                    defaults[key]
                    .evaluate(wildcards, input=input, async_run=async_run, **facts)
                    .value
                )

            size = flow.run.plan.source_bytes[flow.run.datasets[wildcards.dataset]]
            request = _Request(
                flow.model(wildcards).resources if wildcards.get("model") else Resources(),
                _BASE_MEMORY_MB + _MEMORY_PER_SOURCE_BYTE * size // 2**20,
                threads,
                attempts.history(flow.run, attempts.job_key(rulename, wildcards), attempt),
                default,
            )
            return getattr(request, name)()

        return evaluate

    names = ["mem_mb", "runtime", "gpu", *({"mem_mb_per_cpu"} & set(defaults or ()))]
    return {name: resource(name) for name in names} | {
        "attempt": lambda wildcards, attempt: attempt,
        "foldwise_job": lambda wildcards, rulename: attempts.job_key(rulename, wildcards),
    }
