"""Why a cluster ended a job's earlier attempts, and what the next one therefore asks for."""

import math
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from foldwise.files import read_json, write_json
from foldwise.plan.frozen import Run

# A job is tried this often, preemptions aside. One more, small, attempt then records the
# failure, so that the other models are still reported. Those that shared the job start afresh.
ATTEMPTS = 3
MOST_RETRIES = 20
Cause = Literal["memory", "time", "preempted", "cancelled", "refused", "unknown"]
_WORDS = {
    "memory": "for lack of memory",
    "time": "at its time limit",
    "preempted": "by preemption",
    "cancelled": "by a cancellation",
    "unknown": "for a reason that the cluster did not give",
}


@dataclass(frozen=True)
class Attempt:
    cause: Cause
    detail: str = ""  # what it had asked for, or the cluster's own words
    next_minutes: int | None = None  # twice its time limit, within the partition's


@dataclass(frozen=True)
class JobHistory:
    attempts: list[Attempt]
    has_retries: bool = True

    @property
    def is_given_up(self) -> bool:
        counted = [attempt for attempt in self.attempts if attempt.cause != "preempted"]
        is_refused = any(attempt.cause == "refused" for attempt in counted)
        return is_refused or len(counted) >= ATTEMPTS or not self.has_retries

    def memory(self, first: int) -> int:
        return first * 2 ** self._count("memory")

    def minutes(self, first: float | None) -> int | None:
        suggested = [a.next_minutes for a in self.attempts if a.cause in ("time", "unknown")]
        if any(suggested):
            return max(filter(None, suggested))
        return math.ceil(first) * 2 ** self._count("time") if first else None

    def _count(self, cause: Cause) -> int:
        return sum(attempt.cause in (cause, "unknown") for attempt in self.attempts)


def job_key(rule: str, wildcards: Any) -> str:
    return "-".join([rule, *(value for _, value in sorted(wildcards.items()))])


def history(run: Run, key: str, attempt: int) -> JobHistory:
    """The attempts before this one, since the job last started afresh."""
    first = max((n for n in range(1, attempt) if starts_afresh(run, key, n)), default=0)
    return JobHistory(_noted(run, key, attempt)[first:], has_retries=attempt <= MOST_RETRIES)


def note_attempt(run: Run, key: str, number: int, attempt: Attempt) -> None:
    attempts = [*_noted(run, key, number), attempt]
    write_json(_file(run, key), [asdict(attempt) for attempt in attempts])


def note_fresh_start(run: Run, key: str, attempt: int) -> None:
    """This attempt gave up on one model, and leaves the job's others to the next."""
    write_json(_file(run, f"{key}-afresh-{attempt}"), [])


def starts_afresh(run: Run, key: str, after_attempt: int) -> bool:
    return _file(run, f"{key}-afresh-{after_attempt}").exists()


def reason_for_giving_up(run: Run, resources: Any) -> str | None:
    """Why the job with these resources is given up, if it is."""
    earlier = history(run, resources.foldwise_job, resources.attempt)
    if not earlier.is_given_up:
        return None
    last, count = earlier.attempts[-1], len(earlier.attempts)
    if last.cause == "refused":
        before = _WORDS[earlier.attempts[-2].cause]
        return f"Its job was ended {before}, and a larger one was refused: {last.detail}"
    detail = f" ({last.detail})" if last.detail else ""
    return f"Its job was ended {count} times, last {_WORDS[last.cause]}{detail}."


def note_lack_of_memory(run: Run, job_id: str | None) -> None:
    """Where the kernel kills just one process of a job, Slurm reports no more than a failure."""
    if job_id:
        write_json(_file(run, f"killed-{job_id}"), [])


def lacked_memory(run: Run, job_id: str) -> bool:
    return _file(run, f"killed-{job_id}").exists()


def _noted(run: Run, key: str, attempt: int) -> list[Attempt]:
    """Only the Slurm executor says why. Of any other, just the number of attempts is known."""
    known: list[Attempt] = []
    if attempt > 1:
        with suppress(OSError, ValueError):
            known = [Attempt(**facts) for facts in read_json(_file(run, key))]
    return (known + [Attempt("unknown")] * attempt)[: attempt - 1]


def _file(run: Run, key: str) -> Path:
    return run.path / "attempts" / f"{key}.json"
