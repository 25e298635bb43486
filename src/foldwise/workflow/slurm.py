"""Snakemake's Slurm executor, extended to say why a job ended and when to stop trying.

It replaces the methods that the executor interface documents, and uses the plugin's job name,
comments and threads for submitting.
"""

import math
import re
import subprocess
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from snakemake_executor_plugin_slurm import Executor
from snakemake_executor_plugin_slurm.utils import get_job_wildcards
from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

from foldwise.plan.frozen import Run
from foldwise.plan.progress import note_waits
from foldwise.workflow import attempts
from foldwise.workflow.execute import JobError

_CAUSES: dict[str, attempts.Cause] = {
    "OUT_OF_MEMORY": "memory",
    "TIMEOUT": "time",
    "DEADLINE": "time",
    "PREEMPTED": "preempted",
    "NODE_FAIL": "preempted",
    "BOOT_FAIL": "preempted",
    "CANCELLED": "cancelled",
    "FAILED": "unknown",
    "FORGOTTEN": "unknown",
}
# Slurm accepts such a job, and never starts it. Limits per user, account or group are not among
# these, as they lift when other jobs end; nor is PartitionNodeLimit, which drained nodes also give.
_HOPELESS = re.compile(
    r"(Assoc|QOS)Max\w+Per(Job|Node)(Limit)?|QOSMin\w+|MaxMemPerLimit|Partition(TimeLimit|Config)"
    r"|Invalid(Account|QOS)|(Account|QOS)NotAllowed|BadConstraints|DependencyNeverSatisfied"
    r"|ReservationDeleted"
)
# What sbatch says of a busy or absent controller, or of a full queue.
_TRANSIENT = re.compile(
    "Socket timed out|Unable to contact slurm controller|Zero Bytes were transmitted|standby mode"
    r"|Communication \w+ failure|try again|temporarily unavailable|MaxSubmitJob|GrpSubmitJobs"
)
_MINUTES_TO_SUBMIT = 30
_LONG_WAIT_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 60
_SECONDS_TO_ANSWER = 60
_ASKED = ("slurm_partition", "slurm_account", "qos", "mem_mb", "runtime", "gpu")


class Queued(NamedTuple):
    state: str
    limit: str = ""
    partition: str = ""
    reason: str = ""
    comment: str = ""

    @property
    def has_ended(self) -> bool:
        return self.state == "COMPLETED" or self.state in _CAUSES


class _Waits:
    """Keeps the reasons of long waits where the progress display finds them."""

    def __init__(self, run: Run) -> None:
        self._run, self._lock = run, threading.Lock()
        self._waiting: dict[str, tuple[float, str]] = {}
        self._noted: list[str] = []

    def update(self, what: str, reason: str | None) -> None:
        """Without a reason, the wait is over."""
        with self._lock:
            now = time.monotonic()
            since, _ = self._waiting.pop(what, (now, ""))
            if reason:
                self._waiting[what] = since, reason
            long = {why for t, why in self._waiting.values() if now - t >= _LONG_WAIT_SECONDS}
            if sorted(long) != self._noted:
                self._noted = sorted(long)
                note_waits(self._run, self._noted)


class SlurmExecutor(Executor):
    frozen: Run
    on_error: Callable[[JobError], None]
    next_seconds_between_status_checks: float

    def __post_init__(self, test_mode: bool = False) -> None:
        self._seen: dict[str, tuple[Queued, float]] = {}  # each job's state, and since when
        self._is_stopping = False
        self._waits = _Waits(type(self).frozen)
        self._followed: set[str] = set()  # the numbers of all jobs that are accounted for
        # These go by a job's comment, which Slurm knows even where sbatch gave no number.
        self._submitting: dict[str, tuple[int, float]] = {}  # failed tries, and when to give up
        self._may_have_copies: set[str] = set()
        super().__post_init__(test_mode)

    def run_job(self, job: Any) -> None:
        if not self._is_stopping:
            self._submitting.setdefault(_comment(job), (0, _deadline()))
            super().run_job(job)

    def report_job_submission(self, job_info: SubmittedJobInfo, **more: Any) -> None:
        self._followed.add(str(job_info.external_jobid))
        self._submitting.pop(_comment(job_info.job), None)
        self._waits.update(_comment(job_info.job), None)
        super().report_job_submission(job_info, **more)

    def report_job_error(self, job_info: SubmittedJobInfo, msg: Any = None, **more: Any) -> None:
        if job_info.external_jobid is not None or not _is_ours(job_info):
            return super().report_job_error(job_info, msg, **more)
        reason = str(msg).partition("sbatch call:")[0].strip()
        # A job array's members have no comments of their own by which to find them.
        if self.array_jobs or not _TRANSIENT.search(reason):
            self._submitting.pop(_comment(job_info.job), None)
            self._refused(job_info, reason)
        elif not self._is_stopping:
            self._job_submission_executor.submit(self._submit_again, job_info.job, reason)
        return None

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[SubmittedJobInfo]:
        queue = None
        if active_jobs:  # the first call, without any, can come before __post_init__
            queue = self._queue()
            self._waits.update("squeue", "Slurm's squeue does not answer." * (queue is None))
            self._cancel_copies(queue or {})
        active = [info for info in active_jobs if queue is None or self._is_active(info, queue)]
        pause = self.workflow.executor_settings.init_seconds_before_status_checks
        if active and len(active) == len(active_jobs):
            longer = min(self.next_seconds_between_status_checks * 1.1, _LONGEST_PAUSE_SECONDS)
            pause = max(pause, longer)
        self.next_seconds_between_status_checks = pause
        for info in active:
            yield info

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        self._is_stopping = True

    def shutdown(self) -> None:
        """By name, and once no more can be submitted: a list of jobs would miss some."""
        self._job_submission_executor.shutdown()
        if self._is_stopping:
            _ask("scancel", f"--name={self.run_uuid}", *self._clusters())
        super().shutdown()

    def _submit_again(self, job: Any, reason: str) -> None:
        """sbatch can fail after the job got through, so the queue is searched for it first."""
        comment = _comment(job)
        self._may_have_copies.add(comment)
        tries, deadline = self._submitting[comment]
        queue = None
        while queue is None:
            tries += 1
            self._waits.update(comment, f"Slurm takes no job for now. {reason}")
            for _ in range(min(2**tries, _LONGEST_PAUSE_SECONDS)):
                if self._is_stopping:
                    return None
                time.sleep(1)
            queue = self._queue()
            if any(not queued.has_ended for queued in (queue or {}).values()):
                deadline = _deadline()  # a full queue gets room as our own jobs end
            if time.monotonic() >= deadline:
                gave_up = f"Slurm took no job for {_MINUTES_TO_SUBMIT} minutes."
                return self._stop(
                    JobError([f"{gave_up} The same command resumes the run.", reason])
                )
        self._submitting[comment] = tries, deadline
        for number, queued in queue.items():
            if queued.comment == comment and number not in self._followed:
                log = self.slurm_logdir / f"rule_{job.name}" / get_job_wildcards(job) / number
                info = SubmittedJobInfo(job, number, {"slurm_logfile": log.with_suffix(".log")})
                return self._report_job_submission_threadsafe(info)
        return self.run_job(job)

    def _cancel_copies(self, queue: dict[str, Queued]) -> None:
        """Those that reached the queue only after their job had been submitted again."""
        for number, queued in queue.items():
            is_settled = queued.comment not in self._submitting and not queued.has_ended
            is_copy = queued.comment in self._may_have_copies and number not in self._followed
            if is_settled and is_copy and _ask("scancel", number, *self._clusters()) is not None:
                self._followed.add(number)  # so that a later attempt does not take it for its own

    def _is_active(self, info: SubmittedJobInfo, queue: dict[str, Queued]) -> bool:
        number = str(info.external_jobid)
        last, since = self._seen.get(number, (Queued(""), 0.0))
        now = queue.get(number) or self._forgotten(info, last)
        is_new = (now.state, now.reason) != (last.state, last.reason)
        self._seen[number] = now, time.monotonic() if is_new else since
        is_held = now.state == "PENDING" and _HOPELESS.fullmatch(now.reason) and not is_new
        is_refused = is_held and _is_ours(info)
        self._waits.update(number, None if is_refused else _why_it_waits(now))
        if now.state == "COMPLETED":
            self.report_job_success(info)
            if not self.workflow.executor_settings.keep_successful_logs:
                Path(info.aux["slurm_logfile"]).unlink(missing_ok=True)
            return False
        if is_refused:
            _ask("scancel", number, *self._clusters())
            self._refused(info, f"Slurm holds it for good, with the reason {now.reason}.")
            return False
        # Slurm may be about to requeue a preempted job; a forgotten one's files may yet appear.
        patience = self.workflow.execution_settings.latency_wait * (now.state == "FORGOTTEN")
        may_change = now.state == "FORGOTTEN" or _CAUSES.get(now.state) == "preempted"
        is_settled = not may_change or (not is_new and time.monotonic() - since >= patience)
        if now.state not in _CAUSES or not is_settled:
            return True
        self._ended(info, now)
        return False

    def _forgotten(self, info: SubmittedJobInfo, last: Queued) -> Queued:
        """squeue drops a finished job after MinJobAge seconds."""
        number = str(info.external_jobid)
        if last.state in _CAUSES and last.state != "FORGOTTEN":
            return last
        if not last.state.startswith("FORGOTTEN") and (
            answer := _ask(
                "sacct", "-X", "-n", "-P", "-o", "State", "-j", number, *self._clusters()
            )
        ):
            return last._replace(state=answer.split()[0])
        outputs = [Path(path) for path in info.job.output]
        is_done = outputs and all(path.exists() for path in outputs)
        return last._replace(state="COMPLETED" if is_done else "FORGOTTEN")

    def _ended(self, info: SubmittedJobInfo, queued: Queued) -> None:
        number, run = str(info.external_jobid), type(self).frozen
        key = info.job.resources.get("foldwise_job")
        if _is_ours(info) and not attempts.starts_afresh(run, key, info.job.attempt):
            if errors := sorted(run.errors.glob("*.json")):  # trying again would not help
                return self._stop(JobError.read(errors[0]))
            cause, resources = _CAUSES[queued.state], info.job.resources
            if cause == "unknown" and attempts.lacked_memory(run, number):
                cause = "memory"
            if attempts.history(run, key, info.job.attempt).is_given_up and cause != "preempted":
                log = info.aux["slurm_logfile"]
                return self._stop(JobError([f"Slurm job {number} failed as well. See {log}"]))
            minutes = _minutes(queued.limit) or resources.get("runtime")
            detail = f"with {resources.mem_mb} MB" + (f" and {minutes} minutes" if minutes else "")
            longer = self._longer(minutes, queued.partition)
            attempt = attempts.Attempt(cause, detail, longer)
            attempts.note_attempt(run, key, info.job.attempt, attempt)
        message = f"Slurm job {number} ended as {queued.state}. "
        return super().report_job_error(info, message, aux_logs=[str(info.aux["slurm_logfile"])])

    def _refused(self, info: SubmittedJobInfo, reason: str) -> None:
        """Unless only the larger request of a retry was refused, every job would be."""
        job, run = info.job, type(self).frozen
        earlier = attempts.history(run, job.resources.foldwise_job, job.attempt)
        has_grown = any(a.cause in ("memory", "time", "unknown") for a in earlier.attempts)
        if has_grown and not earlier.is_given_up:
            refusal = attempts.Attempt("refused", reason)
            attempts.note_attempt(run, job.resources.foldwise_job, job.attempt, refusal)
            return super().report_job_error(info, reason)
        asked = [f"{key}={job.resources.get(key)}" for key in _ASKED if job.resources.get(key)]
        problems = [f"Slurm refused a job that asked for {', '.join(asked)}.", reason]
        return self._stop(JobError(problems, is_bad_input=True))

    def _stop(self, error: JobError) -> None:
        if not self._is_stopping:
            self._is_stopping = True
            type(self).on_error(error)
            raised = WorkflowError("\n".join(error.problems))
            self.workflow.scheduler.executor_error_callback(raised)

    def _queue(self) -> dict[str, Queued] | None:
        options = ["--noheader", "--array", "--states=all", "--format=%i|%T|%l|%P|%r|%k"]
        listed = _ask("squeue", *options, f"--name={self.run_uuid}", *self._clusters())
        if listed is None:
            return None
        rows = [line.split("|", 5) for line in listed.splitlines() if "|" in line]
        return {number: Queued(*facts) for number, *facts in rows}

    def _longer(self, minutes: int | None, partition: str) -> int | None:
        if not minutes:
            return None
        answer = partition and _ask("sinfo", "-h", "-o", "%l", "-p", partition, *self._clusters())
        most = _minutes(answer.split()[-1]) if answer else None
        return max(minutes, min(2 * minutes, most or 2 * minutes))

    def _clusters(self) -> list[str]:
        used = sorted(map(str, self._submitted_job_clusters))
        return [f"--clusters={','.join(used)}"] if used else []


def _is_ours(info: SubmittedJobInfo) -> bool:
    """A workflow that imports foldwise submits its own jobs through the same executor."""
    return bool(info.job.resources.get("foldwise_job"))


def _comment(job: Any) -> str:
    """What the plugin gives to sbatch as --comment."""
    wildcards = get_job_wildcards(job)
    return f"rule_{job.name}" + (f"_wildcards_{wildcards}" if wildcards else "")


def _deadline() -> float:
    return time.monotonic() + 60 * _MINUTES_TO_SUBMIT


def _why_it_waits(queued: Queued) -> str | None:
    if queued.has_ended or queued.state in ("RUNNING", "COMPLETING"):
        return None
    return f"A job has long been {queued.state} in Slurm, with the reason {queued.reason}."


def _ask(*command: str) -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=_SECONDS_TO_ANSWER
        ).stdout.strip()
    return None


def _minutes(limit: str) -> int | None:
    """From Slurm's [days-][hours:]minutes:seconds. None for UNLIMITED and the like."""
    days, _, clock = limit.rpartition("-")
    with suppress(ValueError):
        hours, minutes, seconds = [0, *map(int, clock.split(":"))][-3:]
        return (int(days or 0) * 24 + hours) * 60 + minutes + math.ceil(seconds / 60)
    return None
