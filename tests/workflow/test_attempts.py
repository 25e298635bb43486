"""What follows when Slurm ends or holds a job. Slurm's commands and the fits are stand-ins."""

import asyncio
from types import SimpleNamespace

import pytest
from project import counting
from snakemake_interface_common.exceptions import WorkflowError
from support import ROOT

from foldwise.config.resolve import resolve
from foldwise.plan.job import Job
from foldwise.plan.job_shares import freeze, make_plan
from foldwise.plan.outcomes import Fitted
from foldwise.plan.stored_work import survey
from foldwise.workflow import attempts, dispatch
from foldwise.workflow.script import Step

slurm = pytest.importorskip("foldwise.workflow.slurm")
KEY = "fit_model-0_d-quick0-0"


class Asked(dict):
    __getattr__ = dict.__getitem__


class Cluster(slurm.SlurmExecutor):
    """Holds one job, whose attempts are numbered as Snakemake numbers them."""

    def __init__(self, run):
        self.frozen = type(self).frozen = run
        self.faults, self.commands, self.attempt, self.line = [], [], 1, ""
        type(self).on_fault = self.faults.append
        self._seen, self._is_stopping, self._submitted_job_clusters = {}, False, set()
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

    def is_active_as(self, state, reason="None"):
        self.line = f"{self.attempt}|{state}|{self.resources.runtime}:00|main|{reason}"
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
    cluster = Cluster(run)

    def retry(*_, **__):
        cluster.attempt += 1

    monkeypatch.setattr(slurm, "_ask", cluster.answer)
    monkeypatch.setattr(slurm.Executor, "report_job_error", retry)
    return cluster


@pytest.mark.parametrize("state", ["PREEMPTED", "NODE_FAIL"])
def test_a_preempted_job_is_retried_unchanged_20_times(cluster, state):
    for attempt in range(1, 21):
        assert (cluster.attempt, cluster.faults) == (attempt, [])
        assert (cluster.resources.mem_mb, cluster.resources.runtime) == (1000, 10)
        assert attempts.last_words(cluster.frozen, cluster.resources) is None
        assert cluster.is_active_as(state)  # Slurm may yet requeue it
        assert not cluster.is_active_as(state)
    assert "20 times, last by preemption" in attempts.last_words(cluster.frozen, cluster.resources)


def test_a_job_that_slurm_holds_for_good_is_cancelled_and_stops_the_run(cluster):
    for reason in ("Priority", "Priority", "PartitionTimeLimit"):
        assert cluster.is_active_as("PENDING", reason)
    assert ("scancel", "1") not in cluster.commands

    assert not cluster.is_active_as("PENDING", "PartitionTimeLimit")

    [fault] = cluster.faults
    assert fault.is_bad_input
    assert "runtime=10" in fault.problems[0] and "PartitionTimeLimit" in fault.problems[1]
    assert ("scancel", "1") in cluster.commands
    assert cluster.attempt == 1


def test_the_run_stops_if_even_the_job_that_records_a_failure_fails(cluster):
    for _ in range(4):
        assert not cluster.faults
        cluster.is_active_as("FAILED")
    assert "failed as well" in cluster.faults[0].problems[0]


def share_a_job(cluster, monkeypatch, minutes):
    """Each model's failure, when they need these minutes and share one job."""
    run = cluster.frozen

    class OutOfTime(Exception):
        pass

    def fit(flow, steps, *_):
        for step in steps:
            if minutes[step.job.model] > cluster.resources.runtime:
                raise OutOfTime
            Fitted().write(step.job.output)

    monkeypatch.setattr(dispatch, "_run", fit)
    monkeypatch.setattr(dispatch, "unfinished_designs", lambda job: ["main"])
    jobs = [
        Job(run.folder.out, run.plan.id, {}, run.outcome(model), run.log(model), model=model)
        for model in minutes
    ]
    while steps := [Step("fit_model", job) for job in jobs if not job.output.exists()]:
        assert not cluster.faults and cluster.attempt <= 1 + attempts.MOST_RETRIES
        try:
            dispatch._run_models(SimpleNamespace(run=run), steps, cluster.resources)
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
