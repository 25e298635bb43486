"""What follows when Slurm ends or holds a job. Slurm's commands and the fits are fakes."""

import asyncio
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from project import counting
from snakemake_interface_common.exceptions import WorkflowError
from support import ROOT

from foldwise.config.resolve import resolve
from foldwise.plan.job import Job
from foldwise.plan.job_shares import freeze, make_plan
from foldwise.plan.outcomes import Fitted
from foldwise.plan.progress import Tracker
from foldwise.plan.stored_work import survey
from foldwise.workflow import attempts, dispatch
from foldwise.workflow.driver import dry_run
from foldwise.workflow.launch import Execution

slurm = pytest.importorskip("foldwise.workflow.slurm")
KEY = "fit_model-0_d-quick0-0"
COMMENT = "rule_fit_model_wildcards_0_d_quick0_0"
TIMED_OUT = "Batch job submission failed: Socket timed out on send/recv operation"
AT_THE_LIMIT = "sbatch: error: QOSMaxSubmitJobPerUserLimit"


class Asked(dict):
    __getattr__ = dict.__getitem__


class Cluster(slurm.SlurmExecutor):
    """Holds one job, whose attempts are numbered as Snakemake numbers them."""

    def __init__(self, run):
        self.frozen = type(self).frozen = run
        self.job_errors, self.commands, self.attempt, self.line = [], [], 1, ""
        type(self).on_error = self.job_errors.append
        self._submitted_job_clusters, self.array_jobs, self.slurm_logdir = set(), set(), Path()
        self._main_event_loop, self.submitted, self.errors = None, [], []
        self._job_submission_executor = SimpleNamespace(submit=lambda call, *given: call(*given))
        self.__post_init__()
        self.run_uuid, self.next_seconds_between_status_checks = "run", 2
        self.workflow = SimpleNamespace(
            executor_settings=SimpleNamespace(init_seconds_before_status_checks=2),
            execution_settings=SimpleNamespace(latency_wait=0),
            scheduler=SimpleNamespace(executor_error_callback=lambda error: None),
        )

    @property
    def resources(self):
        earlier = attempts.history(self.frozen, KEY, self.attempt)
        size = {"mem_mb": earlier.memory(1000), "runtime": earlier.minutes(10)}
        return Asked(size, foldwise_job=KEY, attempt=self.attempt)

    def answer(self, *command):
        self.commands.append(command)
        return self.line if command[0] == "squeue" else None

    def sbatch(self, job):
        if error := self.errors.pop(0):
            self.report_job_error(slurm.SubmittedJobInfo(job), f"{error}\n sbatch call: ...")
        else:
            self.report_job_submission(slurm.SubmittedJobInfo(job, str(100 + len(self.submitted))))

    def submit(self, *errors):
        """The jobs that are followed once sbatch has given each of these errors, or none."""
        self.errors = list(errors)
        about = {"name": "fit_model", "wildcards": ["0_d", "quick0", "0"]}
        self.run_job(SimpleNamespace(resources=self.resources, attempt=self.attempt, **about))
        assert not self.errors
        return self.submitted

    def is_active_as(self, state, reason="None", others=()):
        own = f"{self.attempt}|{state}|{self.resources.runtime}:00|main|{reason}|own"
        self.line = "\n".join([own, *others])
        job = SimpleNamespace(resources=self.resources, attempt=self.attempt)
        info = SimpleNamespace(job=job, external_jobid=self.attempt, aux={"slurm_logfile": "log"})

        async def look():
            return [active async for active in self.check_active_jobs([info])]

        return bool(asyncio.run(look()))


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    models = {name: counting(name) for name in "abcdefg"} | {"tree": {}}
    settings = {"datasets": {"d": {"builtin": "iris"}}, "out": "out", "models": models}
    found = survey(resolve(settings | {"python_path": [str(ROOT / "tests")]}, tmp_path))
    freeze(found, run := make_plan(found, cores=1, on_cluster=True))
    monkeypatch.setattr(slurm.Executor, "__post_init__", lambda *_: None)
    cluster = Cluster(run)

    def retry(*_, **__):
        cluster.attempt += 1

    monkeypatch.setattr(slurm, "_ask", cluster.answer)
    monkeypatch.setattr(slurm.Executor, "report_job_error", retry)
    monkeypatch.setattr(slurm.Executor, "run_job", Cluster.sbatch)
    monkeypatch.setattr(
        slurm.Executor,
        "report_job_submission",
        lambda self, info: self.submitted.append(info.external_jobid),
    )
    return cluster


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(slurm, "time", clock)
    return clock


@pytest.mark.parametrize("state", ["PREEMPTED", "NODE_FAIL"])
def test_a_preempted_job_is_retried_unchanged_20_times(cluster, state):
    for attempt in range(1, 21):
        assert (cluster.attempt, cluster.job_errors) == (attempt, [])
        assert (cluster.resources.mem_mb, cluster.resources.runtime) == (1000, 10)
        assert attempts.reason_for_giving_up(cluster.frozen, cluster.resources) is None
        assert cluster.is_active_as(state)  # Slurm may yet requeue it
        assert not cluster.is_active_as(state)
    assert "20 times, last by preemption" in attempts.reason_for_giving_up(
        cluster.frozen, cluster.resources
    )


def test_a_job_that_slurm_holds_for_good_is_cancelled_and_stops_the_run(cluster):
    for reason in ("Priority", "Priority", "PartitionTimeLimit"):
        assert cluster.is_active_as("PENDING", reason)
    assert ("scancel", "1") not in cluster.commands

    assert not cluster.is_active_as("PENDING", "PartitionTimeLimit")

    [stopped] = cluster.job_errors
    assert stopped.is_bad_input
    assert "runtime=10" in stopped.problems[0] and "PartitionTimeLimit" in stopped.problems[1]
    assert ("scancel", "1") in cluster.commands
    assert cluster.attempt == 1


# From Slurm's list of job reason codes.
NEVER_START = """AssocMaxMemPerJob AssocMaxMemPerNode AssocMaxCpuPerJobLimit AssocMaxGRESPerJob
AssocMaxCpuMinutesPerJobLimit AssocMaxWallDurationPerJobLimit QOSMaxMemoryPerJob QOSMaxCpuPerNode
QOSMaxBillingPerJob QOSMaxNodePerJobLimit QOSMinGRES QOSMinCpuNotSatisfied MaxMemPerLimit
AccountNotAllowed QOSNotAllowed BadConstraints DependencyNeverSatisfied ReservationDeleted"""
MAY_START = """PartitionNodeLimit PartitionDown Priority Resources JobHeldAdmin AssocMaxJobsLimit
QOSMaxJobsPerUserLimit QOSMaxMemoryPerUser QOSMaxSubmitJobPerUserLimit AssocGrpMemLimit
QOSGrpCPUMinutesLimit MaxCpuPerAccount ReqNodeNotAvail"""


@pytest.mark.parametrize("reason", NEVER_START.split() + MAY_START.split())
def test_only_a_request_that_can_never_be_met_stops_the_run(cluster, reason):
    assert cluster.is_active_as("PENDING", reason)
    assert cluster.is_active_as("PENDING", reason) == (reason in MAY_START.split())
    assert bool(cluster.job_errors) == (reason in NEVER_START.split())


@pytest.mark.parametrize("state", ["PENDING", "REQUEUE_HOLD"])
def test_the_reason_is_shown_while_a_job_waits_long(cluster, clock, state):
    for reason in ("Priority", "None"):  # a change of reason does not start the wait anew
        cluster.is_active_as(state, reason)
        assert not Tracker(cluster.frozen).look().waits
        clock.now += 40
    cluster.is_active_as(state, "ReqNodeNotAvail, UnavailableNodes:n1")
    [shown] = Tracker(cluster.frozen).look().waits
    assert "UnavailableNodes:n1" in shown
    cluster.is_active_as("RUNNING")
    assert not Tracker(cluster.frozen).look().waits


def test_the_first_look_can_come_before_the_executor_is_set_up(cluster):
    early = slurm.SlurmExecutor.__new__(slurm.SlurmExecutor)
    early.workflow = cluster.workflow

    async def look():
        return [active async for active in early.check_active_jobs([])]

    assert asyncio.run(look()) == []


def test_a_silent_controller_is_shown(cluster, clock, monkeypatch):
    monkeypatch.setattr(slurm, "_ask", lambda *command: None)
    for _ in range(2):
        assert cluster.is_active_as("RUNNING")
        clock.now += 100
    assert "squeue does not answer" in Tracker(cluster.frozen).look().waits[0]


@pytest.mark.parametrize("error", [TIMED_OUT, "Unable to contact slurm controller", AT_THE_LIMIT])
def test_a_submission_is_tried_again_and_counts_as_no_attempt(cluster, clock, error):
    assert cluster.submit(error, error, None) == ["100"]
    assert (cluster.job_errors, cluster.attempt) == ([], 1)


def test_a_job_that_arrived_though_sbatch_timed_out_is_not_submitted_twice(cluster, clock):
    cluster.line = f"7|RUNNING|10:00|main|None|{COMMENT}\n8|RUNNING|10:00|main|None|another"
    assert cluster.submit(TIMED_OUT) == ["7"]


def test_an_earlier_attempt_is_not_taken_for_the_job_that_timed_out(cluster, clock):
    cluster.submit(None)
    cluster.line = f"100|FAILED|10:00|main|None|{COMMENT}"
    assert cluster.submit(TIMED_OUT, None) == ["100", "101"]


def test_a_copy_that_arrives_late_is_cancelled(cluster, clock):
    cluster.submit(TIMED_OUT, None)
    copies = [f"{number}|PENDING|10:00|main|None|{COMMENT}" for number in (100, 7)]
    assert cluster.is_active_as("RUNNING", others=copies)
    assert [command for command in cluster.commands if "scancel" in command] == [("scancel", "7")]


def test_nothing_is_submitted_again_while_the_queue_cannot_be_seen(cluster, clock):
    cluster.line = None
    assert cluster.submit(TIMED_OUT) == []
    [stopped] = cluster.job_errors
    assert not stopped.is_bad_input and TIMED_OUT in stopped.problems[1]
    assert 30 * 60 <= clock.now < 32 * 60


def test_a_limit_on_submissions_is_waited_out_while_other_jobs_run(cluster, clock):
    cluster.line = "8|RUNNING|10:00|main|None|another"
    assert cluster.submit(*[AT_THE_LIMIT] * 60, None) == ["100"]
    assert clock.now > 45 * 60


def test_a_refusal_is_not_tried_again(cluster, clock):
    assert cluster.submit("Invalid partition name specified") == []
    assert cluster.job_errors[0].is_bad_input


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ((), ["gpus", "mem_mb"]),
        (("--resources", "mem_mb=4000"), ["gpus"]),
        (("--executor", "slurm"), []),
    ],
)
def test_resources_that_the_executor_ignores_are_warned_of(tmp_path, arguments, named):
    models = {"tree": {"resources": {"gpus": 1, "mem_mb": 900, "threads": 2}}, "knn": {}}
    settings = {"datasets": {"d": {"builtin": "iris"}}, "out": "out", "models": models}
    told = []
    dry_run(resolve(settings, tmp_path), Execution(1, arguments=arguments), told.append)
    assert re.findall(r"Warning: resources\.(\w+) of tree ", "\n".join(told)) == named


def test_the_run_stops_if_even_the_job_that_records_a_failure_fails(cluster):
    for _ in range(4):
        assert not cluster.job_errors
        cluster.is_active_as("FAILED")
    assert "failed as well" in cluster.job_errors[0].problems[0]


def share_a_job(cluster, monkeypatch, minutes):
    """Each model's failure, when they need these minutes and share one job."""
    run = cluster.frozen

    class OutOfTime(Exception):
        pass

    def fit(flow, function, job, *_):
        if minutes[job.model] > cluster.resources.runtime:
            raise OutOfTime
        Fitted().write(job.output)

    monkeypatch.setattr(dispatch, "_run", fit)
    monkeypatch.setattr(dispatch, "unfinished_designs", lambda job: ["main"])
    jobs = [
        Job(run.folder.out, run.plan.id, {}, run.outcome(model), run.log(model), model=model)
        for model in minutes
    ]
    while left := [job for job in jobs if not job.output.exists()]:
        assert not cluster.job_errors and cluster.attempt <= 1 + attempts.MOST_RETRIES
        try:
            dispatch._run_models(SimpleNamespace(run=run), "fit_model", left, cluster.resources)
        except OutOfTime:
            cluster.is_active_as("TIMEOUT")
        except WorkflowError:
            cluster.is_active_as("FAILED")
    return {job.model: Fitted.read(job.output).failure for job in jobs}


def test_only_the_slow_models_of_a_shared_job_are_given_up(cluster, monkeypatch):
    failures = share_a_job(cluster, monkeypatch, {"a": 1, "b": 99, "c": 30, "d": 1, "tree": 99})
    assert [model for model, failure in failures.items() if failure] == ["b", "tree"]
    assert failures["b"] == failures["tree"]
    assert "3 times, last at its time limit (with 1000 MB and 40 minutes)" in failures["b"]


def test_a_shared_job_ends_well_within_its_retries(cluster, monkeypatch):
    failures = share_a_job(cluster, monkeypatch, dict.fromkeys("abcdefg", 99))
    assert ["time limit" in failure for failure in failures.values()] == [True] * 5 + [False] * 2
    assert "shared a job" in failures["g"]
