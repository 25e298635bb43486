"""The workflow under plain Snakemake, alone and as another workflow's module."""

import shutil

from project import BIN, SNAKEMAKE, Project, assert_same_results, counting, run
from support import ROOT

import foldwise


def test_the_checkouts_example_runs_and_makes_snakemakes_report(tmp_path):
    done = run([*SNAKEMAKE, "--cores", "2"], tmp_path)
    assert "baseline" in done.stdout
    assert set(foldwise.load(tmp_path / "results").datasets["dataset"]) == {"breast_cancer"}

    run([*SNAKEMAKE, "--report", "workflow.html"], tmp_path)
    assert "report.html" in (tmp_path / "workflow.html").read_text()


def test_cores_job_size_and_order_change_no_result(tmp_path):
    models = {"mine": counting("mine"), "forest": {"params": {"n_estimators": 5}}, "knn": {}}
    project = Project.create(tmp_path, models=models)
    project.run("--cores", "1")

    project.config["models"] = dict(reversed(models.items()))
    for per_job, launch in ((1, project.snakemake), (4, lambda: project.run("--cores", "2"))):
        project.config["resampling"]["folds_per_job"] = per_job
        project.config["out"] = f"by {per_job}"
        launch()
        assert_same_results(project.out, tmp_path / f"by {per_job}")


def test_another_workflow_makes_the_data_and_uses_the_results(tmp_path):
    project = Project.create(tmp_path, out="evaluation")
    project.config["datasets"]["three"]["path"] = "made.csv"
    example = (ROOT / "docs" / "workflow.md").read_text().split("```python\n")[1].split("```")[0]
    (tmp_path / "Snakefile").write_text(example)
    project.save()
    (tmp_path / "config.yaml").rename(tmp_path / "evaluation.yaml")
    shutil.copy(tmp_path / "three.csv", tmp_path / "raw.csv")
    command = [BIN / "snakemake", "--cores", "2", "--force-use-threads", "--scheduler", "greedy"]

    run(command, tmp_path)
    assert project.take_fits() == {"a 3": 6, "b 3": 6}
    assert (tmp_path / "summary.csv").read_text().startswith("dataset,model,metric")
    assert not project.out.exists()
    assert "Nothing to be done" in run(command, tmp_path).stderr

    shutil.copy(tmp_path / "four.csv", tmp_path / "raw.csv")
    run(command, tmp_path)
    assert project.take_fits() == {"a 4": 6, "b 4": 6}
