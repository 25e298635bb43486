"""`require` in whole runs: the exit status, reruns, and what is stored."""

from project import Project, counting

import foldwise


def test_the_exit_status_follows_the_requirements_and_nothing_is_refitted(tmp_path):
    project = Project.create(tmp_path, require={"model": "a", "metric": "recal", "at_least": 0.9})
    assert "Did you mean 'recall'" in project.run("--cores", "1", status=2).stderr
    assert project.take_fits() == {}

    project.config["require"] = {"model": "a", "at_least": 0.99}
    assert "The requirement is not met." in project.run("--cores", "1", status=3).stdout
    assert project.take_fits()
    results = foldwise.load(project.out)
    assert results.passed is False and list(results.requirements["status"]) == ["failed"]
    assert "Requirements, with 95% intervals" in (project.out / "report.html").read_text("utf-8")

    # With nothing to do, the gate stays shut.
    assert "Failed: a must have" in project.run("--quiet", status=3).stderr
    assert "Failed: a must have" in project.snakemake(status=3).stdout

    project.config["require"]["at_least"] = 0.1
    assert "The requirement is met." in project.snakemake().stdout
    assert project.take_fits() == {} and foldwise.load(project.out).passed is True


def test_a_crashed_model_fails_its_requirement(tmp_path):
    models = {"a": {"learner": "linear"}, "b": counting("b", fault="crash")}
    project = Project.create(tmp_path, models=models)
    project.config["require"] = {"model": "b", "no_worse_than": "a", "margin": 0.5}
    assert "b failed." in project.snakemake(status=3).stdout
    assert foldwise.load(project.out).passed is False
