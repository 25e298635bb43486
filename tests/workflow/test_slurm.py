"""The workflow on a real, throwaway Slurm."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from project import Project, assert_same_results, counting, run, wait_until

import foldwise

WITH_SLURM = Path(__file__).with_name("with-slurm")


def project_in(folder):
    models = {
        "a": counting("a", seconds=0.5) | {"resources": {"mem_mb": 700, "runtime_minutes": 5}},
        "hungry": counting("hungry", fault="memory") | {"resources": {"mem_mb": 600}},
    }
    resampling = {"folds": 3, "repeats": 2, "folds_per_job": 6}
    return Project.create(folder, models=models, resampling=resampling, finalize="best")


def queue(*options):
    listed = run(["squeue", "--noheader", *options], ".").stdout
    return [line.split("|") for line in listed.splitlines()]


def disturb_a_run(folder):
    """Runs inside Slurm's namespaces, as this file's main program."""
    project = project_in(folder)
    running = project.start("--profile", "slurm", "--partition", "main", "--jobs", "3", cold=True)
    wait_until(lambda: queue() or running.poll() is not None)
    (folder / "config.yaml").write_text("seed: 99\nmodels: [not, valid\n")

    log = folder / "fits.log"
    wait_until(lambda: running.poll() is not None or (log.exists() and "a 3" in log.read_text()))
    [job] = [
        job for job, comment in queue("--format=%i|%k") if "_0_a_" in comment or "/0_a/" in comment
    ]
    run(["scancel", job], ".")

    print(*running.communicate())
    (folder / "jobs.txt").write_text(
        run(["squeue", "-h", "-t", "all", "-o", "%T %m %l"], ".").stdout
    )
    sys.exit(running.returncode)


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("sbatch"), reason="needs root and Slurm")
def test_a_disturbed_cluster_run_equals_the_local_one(tmp_path):
    folder = tmp_path / "on the cluster"
    done = subprocess.run(
        ["bash", WITH_SLURM, sys.executable, __file__, folder],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent), "WITH_SLURM_CPUS": "2"},
        capture_output=True,
        text=True,
        timeout=600,
    )

    assert done.returncode == 1, done.stdout + done.stderr
    assert "hungry FAILED" in done.stdout, done.stdout + done.stderr
    jobs = (folder / "jobs.txt").read_text().splitlines()
    assert {"CANCELLED 700M 7:00", "COMPLETED 1400M 7:00"} <= set(jobs)
    assert {"600M", "1200M", "2400M"} <= {job.split()[1] for job in jobs if "FAILED" in job}
    assert len(jobs) == 8  # a twice, hungry four times, the baseline and the final model

    local = project_in(tmp_path / "local")
    local.run(status=1)
    for out in (local.out, folder / "results"):  # the reasons for hungry's failure differ
        models = foldwise.load(out).models
        models.assign(message="").to_parquet(out / "tables" / "models.parquet")
    assert_same_results(folder / "results", local.out)
    assert (folder / "results" / "models" / "three" / "a.skops").exists()


if __name__ == "__main__":
    disturb_a_run(Path(sys.argv[1]))
